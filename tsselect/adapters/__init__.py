"""What is asked of other libraries' forecasters, and how the code for each library is found."""
