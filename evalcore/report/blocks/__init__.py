"""What a page or report is made of."""
