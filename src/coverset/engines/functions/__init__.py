"""Functions of the quantities of several fits, or of several quantities of one."""
