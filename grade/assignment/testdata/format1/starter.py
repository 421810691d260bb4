# the starter
