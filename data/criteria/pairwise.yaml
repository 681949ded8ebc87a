# The judge reads two systems' answers without their names, once in each order.
label: Preferred by the judge
kind: pairwise
criterion: Which answer better does what the prompt asks?
sees: [prompt]
steps:
  - Work out what the prompt asks for, including any condition that it sets.
  - Prefer the answer that does exactly that, and does it accurately.
  - Give nothing for length, polish or the order in which the answers are shown.
  - Call a tie only if neither answer is better.
