"""What compare and prune need from each host library."""
