# The reviews and their labels are model-written.
name: Sentiment, two prompts
data: reviews.csv
base: HuggingFaceTB/SmolLM2-135M-Instruct
quant: none
max_new_tokens: 12
views: [rules]
rules: ['label:positive,negative']
systems:
  - name: question
    prompt: |-
      Is this review positive or negative?

      {prompt}
  - name: worked examples
    prompt: |-
      Label each review as positive or negative.

      Review: Sturdy, light and easy to clean.
      Label: positive

      Review: It stopped working after a week.
      Label: negative

      Review: {prompt}
      Label:
