# A rubric for an LLM judge. Copy this file, edit it and pass it with --criterion.
label: Correctness
criterion: Does the answer state the same facts as the reference?
sees: [prompt, reference]
steps:
  - List the facts in the reference that answer the question.
  - Check each claim in the answer against them. Judge meaning, not wording, tone or length.
  - A claim that contradicts the reference fails the answer. A missing detail costs only a little.
levels:
  1: Contradicts the reference's main point, or does not answer the question.
  2: Partly right, but contradicts a fact in the reference.
  3: Contradicts nothing, but leaves out much of the main point.
  4: Gives the main point and leaves out a detail.
  5: Gives everything in the reference that answers the question.
pass_mark: 0.5
