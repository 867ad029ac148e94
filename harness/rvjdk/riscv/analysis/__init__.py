"""What can be proven about a stub's code without running it.

All of it takes three things of the unchanged stub as given, which the suites check: a return goes back to the caller or
to just after one of the stub's own calls, code that it calls comes back to just after the call, and it reaches its
stack frame only by addresses that it computes from sp.
"""
