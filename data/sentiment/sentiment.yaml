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
  - name: one word
    prompt: |-
      Classify the sentiment of this review as positive or negative. Answer in one word.

      Review: "{prompt}"
