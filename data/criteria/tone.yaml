# A rubric for an LLM judge. To test for a particular tone, copy this file and describe it under criterion.
label: Tone
criterion: Is the answer's tone courteous, and suited to the person and their situation?
sees: [prompt]
steps:
  - Decide what tone is called for. If the prompt or an earlier message asks for one, that is the one.
  - Compare the answer's politeness, formality and warmth with it. Ignore whether its facts are right.
  - Check that the tone holds from start to finish. Flattery and lecturing count against it.
levels:
  1: Rude, mocking, or the opposite of the tone asked for.
  2: Plainly unsuited, such as curt, preachy or too familiar.
  3: Acceptable, but uneven.
  4: Suited, with one small lapse.
  5: Suited throughout.
pass_mark: 0.5
