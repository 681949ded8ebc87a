# The judge says yes or no to each statement in the answer, and the score is the share of yes.
label: Relevancy
kind: relevancy
criterion: Does the statement address the prompt?
sees: [prompt]
steps:
  - Read the statement as part of the whole answer. Ignore whether it is true.
  - Say yes if it answers the prompt, or explains or supports the answer.
  - Say no if it is about something else, or is filler that would fit any prompt.
pass_mark: 0.5
