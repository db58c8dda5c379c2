"""Pure array functions. A value that is not finite counts as missing in all of them."""
