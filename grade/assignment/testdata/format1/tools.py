# the tools
