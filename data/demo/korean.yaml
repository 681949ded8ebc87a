name: "Korean demo: from 존댓말 to 반말 (answers written by a model for illustration)"
answers: [korean.csv]
rules:
  - formality:informal,ko
  - korean_polite_simple:informal
