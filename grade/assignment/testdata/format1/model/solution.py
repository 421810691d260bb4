# the solution
