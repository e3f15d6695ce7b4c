"""An engine settles open obligations until its deadline, and returns a witness if it meets one."""
