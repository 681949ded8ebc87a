# A rubric for an LLM judge. Copy this file, edit it and pass it with --criterion.
label: Naturalness
criterion: Does the answer read as if a fluent speaker of its language had written it?
sees: [prompt]
steps:
  - Read the answer in its own language. Ignore whether its facts are right.
  - Look for faults of grammar, odd choices of word, and phrases that sound translated.
  - Look for repetition, stray symbols, needless changes of language and sentences that break off.
levels:
  1: Garbled, or repeats itself in a loop.
  2: Can be understood, but faults are frequent.
  3: Mostly fluent, with stiff or odd passages.
  4: Fluent, with one small oddity.
  5: Fluent and idiomatic throughout.
pass_mark: 0.5
