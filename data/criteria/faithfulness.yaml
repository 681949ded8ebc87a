# The judge says yes or no to each statement in the answer, and the score is the share of yes.
label: Faithfulness
kind: faithfulness
criterion: Does the context support what the statement claims?
sees: [prompt, context]
steps:
  - Read the statement as part of the whole answer. Use the context alone, not what you know.
  - Say yes if the context states everything that it claims, or that follows directly from the context.
  - Say no if the context contradicts any of it or is silent on it.
pass_mark: 0.5
