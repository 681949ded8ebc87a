# The judge says CORRECT or INCORRECT. Copy this file, edit it and pass it with --criterion.
label: Correct answer
kind: qa
criterion: Does the answer mean the same as the reference, as a reply to the prompt?
sees: [prompt, reference]
steps:
  - Find what the reference gives as the reply to the prompt. If there are several references, any one will do.
  - Compare by meaning. Wording, spelling and extra detail that contradicts nothing do not matter.
  - An answer is wrong if it contradicts the reference, avoids the question or offers rival answers.
pass_mark: 0.5
