# the adapter
