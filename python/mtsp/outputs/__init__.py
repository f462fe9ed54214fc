"""What applications take from analysed documents."""
