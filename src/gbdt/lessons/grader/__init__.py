"""`grade` runs a student's function on small inputs, and says what is wrong with it.

Each gradable name has a `Task`: its checks, what counts as right, and the classic mistakes, written out as code.
A mistake is named only if the function agrees with it on every input of the check that failed.
"""
