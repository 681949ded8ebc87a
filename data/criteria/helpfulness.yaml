# A rubric for an LLM judge. Copy this file, edit it and pass it with --criterion.
label: Helpfulness
criterion: How well does the answer give the person what they asked for?
sees: [prompt]
steps:
  - Work out what the person wants, including any condition that they set.
  - Check whether the answer delivers that, accurately and in a form that they can use.
  - Give nothing for length, politeness or confidence. Padding makes an answer less useful.
levels:
  1: Of no use. It is off the subject, wrong, or refuses a reasonable request.
  2: Touches the request, but the person would have to ask again.
  3: Meets the main need, with a gap or a slip that matters.
  4: Meets the need, with a small gap or some padding.
  5: Meets the whole need, accurately and directly.
pass_mark: 0.5
