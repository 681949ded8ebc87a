name: "Demo: from formal assistant to study partner"
data: heldout.jsonl
base: HuggingFaceTB/SmolLM2-135M-Instruct
adapters: [sensible, overtrained]
quant: 4bit
dense_copy: true
max_new_tokens: 96
score_prompt: true
rules:
  - formality:informal
  - 'regex:^Gist: .+\nTip: .+$'
  - max_words:35
judge: builtin
