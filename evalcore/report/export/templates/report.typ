// Every string comes from this JSON and is placed as text. Nothing here evaluates one.
#let report = json(bytes(sys.inputs.report))

#let ink = rgb("#1d2230")
#let grey = rgb("#596175")
#let accent = rgb("#1f5fbf")
#let hairline = 0.5pt + rgb("#cfd4de")
#let tint = rgb("#f3f5f8")
#let good = rgb("#0b7a45")
#let bad = rgb("#c42b2e")
#let tone(verdict) = if verdict in ("better", "held") { good } else if verdict == "worse" { bad } else { ink }

// Chinese, Japanese and Korean draw the same characters differently, so each text picks its font.
#let families(first) = {
  let (latin, hindi, ko, ja, zh) = report.fonts
  latin + hindi + report.fonts.at(first) + zh + ja + ko
}
#let (hangul, kana) = (regex("\\p{Hangul}"), regex("[\\p{Hiragana}\\p{Katakana}]"))
#let in-script(sample, body) = {
  if sample.contains(hangul) { text(font: families("ko"), body) }
  else if sample.contains(kana) { text(font: families("ja"), body) }
  else { body }
}
// A long string with no space would run off the page; an empty box lets a line end anywhere in it.
#let unbroken = regex("[\\p{Latin}\\p{Cyrillic}\\p{Greek}!-~]{22,}")
#let breakable(string) = {
  let at = 0
  for found in string.matches(unbroken) {
    string.slice(at, found.start)
    found.text.clusters().chunks(4).map(piece => [#piece.join()]).join(box())
    at = found.end
  }
  string.slice(at)
}
// Typst would end a line between any two Korean syllables.
#let korean-word = regex("\\S*\\p{Hangul}\\S*")
#let plain(string) = in-script(string, if string.contains(hangul) {
  show korean-word: word => if word.text.clusters().len() <= 12 { box(word) } else { word }
  breakable(string)
} else { breakable(string) })
#let small(string) = text(0.84em, fill: grey, weight: "regular", plain(string))

#set document(title: report.title, author: if report.author == "" { () } else { report.author })
#set text(9.3pt, font: families("zh"), lang: report.language, fill: ink, hyphenate: false)
// Hangul fills the whole height of a line.
#set par(leading: if report.language == "ko" { 0.68em } else { 0.58em }, spacing: 0.9em)
#set block(spacing: 0.9em)
#set page(
  paper: "a4",
  margin: (x: 17mm, top: 16mm, bottom: 19mm),
  footer: context {
    let name = report.title.clusters()
    grid(
      columns: (1fr, auto),
      gutter: 2em,
      small(if name.len() > 80 { name.slice(0, 80).join() + "…" } else { report.title }),
      small(report.words.page.replace("{page}", str(here().page())).replace("{pages}", str(counter(page).final().first()))),
    )
  },
)
#show heading.where(level: 1): it => block(
  width: 100%, above: 2.4em, below: 1.1em, sticky: true, inset: (bottom: 0.5em), stroke: (bottom: 1.2pt + accent),
  text(16pt, it.body),
)
#show heading.where(level: 2): it => block(above: 1.8em, below: 0.9em, sticky: true, text(12.5pt, fill: accent, it.body))
#show heading.where(level: 3): it => block(above: 1.5em, below: 0.8em, sticky: true, text(1.15em, it.body))

#let paragraph(b) = {
  if b.style == "small" { block(small(b.text)) }
  else if b.style == "plain" { for part in b.text.split(regex("\n\\s*\n")) { par(plain(part)) } }
  else if b.style == "code" {
    block(breakable: b.text.len() > 1000, width: 100%, fill: tint, inset: 0.8em, radius: 3pt, text(0.88em, font: ("DejaVu Sans Mono",) + families("ko"), breakable(b.text.trim())))
  } else {
    block(
      width: 100%, spacing: 0.5em, fill: rgb("#fdf5e1"), stroke: (left: 2.5pt + rgb("#e0a010")),
      inset: (x: 0.8em, y: 0.6em), plain(b.text),
    )
  }
}

#let facts(b) = grid(
  columns: (17%, 1fr), column-gutter: 1em, row-gutter: 0.75em,
  ..b.items.map(((label, said)) => (text(weight: "bold", plain(label)), plain(said))).flatten(),
)

#let card-line(line) = {
  set block(spacing: 0.5em)
  block(text(0.88em, plain(line.title)))
  if line.figures != "" { block(text(1.1em, weight: "bold", plain(line.figures))) }
  block(small(line.detail))
}
#let card-verdict(card) = {
  set block(spacing: 0.65em)
  if card.label != "" { block(text(1.45em, weight: "bold", fill: tone(card.verdict), plain(card.label))) }
  block(plain(card.sentence))
}
#let card-edge(card) = 2.5pt + if card.verdict in ("better", "held", "worse") { tone(card.verdict) } else { rgb("#9aa1b1") }
#let cards(b) = block(breakable: false, above: 1.3em, if b.cards.len() == 1 {
  let card = b.cards.first()
  let across = calc.max(1, calc.min(3, card.lines.len()))
  block(width: 100%, fill: tint, stroke: (top: card-edge(card)), inset: 0.9em, grid(
    columns: (1fr, 2.6fr), gutter: 1.4em,
    card-verdict(card),
    grid(columns: (1fr,) * across, gutter: 1.2em, ..card.lines.map(card-line)),
  ))
} else {
  grid(
    columns: b.cards.map(card => if card.lines.len() > 0 { 1fr } else { 0.8fr }), column-gutter: 0.6em, inset: 0.75em,
    ..b.cards.map(card => grid.cell(fill: tint, stroke: (top: card-edge(card)), inset: (bottom: 0pt), {
      block(below: 0.5em, text(1.1em, weight: "bold", plain(card.title)))
      block(above: 0.5em, small(card.asks))
    })),
    ..b.cards.map(card => grid.cell(fill: tint, {
      card-verdict(card)
      for line in card.lines {
        block(width: 100%, above: 0.7em, stroke: (top: hairline), inset: (top: 0.6em), card-line(line))
      }
    })),
  )
})

#let chart(b, width) = block(breakable: false, width: 100%, above: 1.4em, below: 1.2em, {
  set block(spacing: 0.6em)
  block(text(1.05em, weight: "bold", plain(b.title)))
  align(center, image(bytes(b.svg), format: "svg", width: width, alt: b.title))
  block(small(b.caption))
})

#let figures(b) = {
  let count = b.columns.len()
  // Columns share the width by how much each has to say.
  let span(string) = string.clusters().len() + 0.7 * string.matches(hangul).len()
  let width(x) = {
    let sizes = b.rows.map(row => calc.max(
      ..row.at(x).text.split("\n").map(span),
      // Small print under a figure wraps, so that it does not push the headings into each other.
      ..row.at(x).under.split("\n").map(line => calc.min(span(line) * 0.8, if x == 0 or b.prose { 44 } else { 18 })),
    ))
    (calc.min(calc.max(6, calc.min(span(b.columns.at(x)) + 1, 14), ..sizes), 44) + 4) * 1fr
  }
  set text(if count > 12 { 0.6em } else if count > 7 { 0.78em } else { 0.96em })
  block(breakable: b.rows.len() > 10 or b.prose, above: 1.1em, below: 1.1em, table(
    columns: range(count).map(width),
    align: (x, y) => (if x == 0 or b.prose { left } else { right }) + (if y == 0 { bottom } else { top }),
    stroke: (x, y) => (bottom: if y == 0 { 0.9pt + ink } else { hairline }),
    inset: (x, y) => (left: if x == 0 { 0pt } else { 0.45em }, right: if x == count - 1 { 0pt } else { 0.45em }, y: 0.55em),
    table.header(..b.columns.map(name => text(weight: "bold", plain(name)))),
    ..b.rows.flatten().map(cell => table.cell(breakable: cell.text.len() + cell.under.len() > 1500, {
      let weight = if cell.verdict == none { "regular" } else { "bold" }
      set block(spacing: 0.5em)
      if cell.text != "" { block(text(fill: tone(cell.verdict), weight: weight, plain(cell.text))) }
      if cell.under != "" { block({ set par(leading: 0.45em); small(cell.under) }) }
    })),
  ))
}

// An example stays on one page unless it is too long for that.
#let framed(body) = layout(size => {
  let frame = block.with(width: size.width, stroke: hairline, radius: 3pt, inset: 0.85em)
  let body = { set block(spacing: 0.7em); body }
  frame(breakable: measure(frame(body)).height > 110mm, body)
})
#let labelled(label, said) = grid(
  columns: (5.2em, 1fr), align: top,
  pad(top: 0.06em, text(0.84em, fill: grey, weight: "bold", plain(label))), text(0.93em, plain(said)),
)

#let answer(side, b) = {
  let shade = if b.highlights == "diff" { rgb(side.colour).lighten(85%) } else { rgb("#fbe7a6") }
  block(text(weight: "bold", fill: rgb(side.colour).darken(15%), plain(side.system)))
  if side.parts.len() > 0 {
    block(text(0.96em, in-script(side.parts.map(part => part.first()).join(), for (said, marked) in side.parts {
      if marked { highlight(fill: shade, breakable(said)) } else { breakable(said) }
    })))
  }
  if side.note != "" { block(small(side.note)) }
  for (label, said) in side.trace {
    block(sticky: said != "", text(0.84em, fill: grey, weight: "bold", plain(label)))
    if said != "" { block(above: 0.5em, text(0.88em, plain(said))) }
  }
  let marks = side.marks.map(mark => {
    let colour = if mark.passed == none { ink } else if mark.passed { good } else { bad }
    text(0.84em, { plain(mark.title + " "); text(weight: "bold", fill: colour, plain(mark.value)) })
    if b.reasons and mark.reason != "" { small(" · " + mark.reason) }
  })
  if marks.len() > 0 { block(if b.reasons { marks.join(linebreak()) } else { marks.map(box).join(h(1em, weak: true)) }) }
}
#let comparison(b) = framed({
  block(sticky: true, small(b.caption))
  for (role, said) in b.before { labelled(role, said) }
  block(text(weight: "bold", plain(b.prompt)))
  if b.choices.len() > 0 { block(plain(b.choices.join("\n"))) }
  for (place, said) in b.references.enumerate() {
    labelled(if place == 0 and b.rejected != "" { report.words.chosen } else { report.words.reference }, said)
  }
  if b.rejected != "" { labelled(report.words.rejected, b.rejected) }
  if b.withheld != "" { block(small(b.withheld)) } else {
    block(above: 0.9em, grid(
      columns: (1fr,) * calc.min(b.sides.len(), 3), gutter: 1em, inset: (left: 0.7em, y: 0.15em),
      ..b.sides.map(side => grid.cell(stroke: (left: 2pt + rgb(side.colour)), answer(side, b))),
    ))
  }
})

#let heatmap(b) = framed({
  block({ text(weight: "bold", plain(b.prompt)); h(0.7em); small(b.summary) })
  set par(leading: 0.85em)
  block(above: 0.9em, text(1.05em, in-script(b.tokens.map(token => token.first()).join(), for (said, strength) in b.tokens {
    let fell = strength < -0.02
    let colour = rgb(if fell { "#e5383b" } else { "#0faa64" }).lighten(100% - calc.abs(strength) * 62%)
    let piece = highlight(fill: colour, top-edge: 0.95em, bottom-edge: -0.3em, breakable(said))
    if fell { underline(stroke: (dash: "dotted", thickness: 0.8pt), offset: 0.22em, evade: false, piece) } else { piece }
  })))
})

#let draw(blocks, scale: 1) = for (b, next) in blocks.zip(blocks.slice(calc.min(1, blocks.len())) + ((kind: none),)) {
  if b.kind == "Heading" { heading(level: if b.major { 2 } else { 3 }, outlined: b.major, plain(b.text)) }
  else if b.kind == "Text" {
    let leads = b.style == "small" and next.kind in ("Heatmap", "Cards")
    let leads = leads or (b.style == "plain" and next.at("style", default: none) == "code")
    if leads { block(sticky: true, paragraph(b)) } else { paragraph(b) }
  }
  else if b.kind == "Facts" {
    let long = b.items.flatten().map(str.len).sum(default: 0) > 1000
    block(breakable: long, sticky: b.items.len() < 4 and next.kind != none, facts(b))
  }
  else if b.kind == "Cards" { cards(b) }
  else if b.kind == "Figure" { chart(b, 100% * scale) }
  else if b.kind == "Table" { figures(b) }
  else if b.kind == "Comparison" { comparison(b) }
  else if b.kind == "Heatmap" { heatmap(b) }
  else { panic("no layout for " + b.kind) }
}

#let opening(scale) = {
  set text(9.3pt * scale)
  block(below: 0.9em, text(if report.title.len() > 70 { 1.7em } else { 2.15em }, weight: "bold", plain(report.title)))
  if report.author != "" { block(text(1.2em, plain(report.author))) }
  block(width: 100%, below: 1.2em, inset: (bottom: 0.8em), stroke: (bottom: 1.2pt + accent), text(fill: grey, plain(report.subtitle)))
  draw(report.front, scale: scale)
}

#if report.spec != "" { pdf.attach("spec.yaml", bytes(report.spec), mime-type: "application/yaml", description: "Settings that repeat the run") }

// The first page shrinks a little to hold all of the overview. If that is not enough, it runs on.
#context {
  let fits(scale) = measure(block(width: 176mm, opening(scale))).height <= 261mm
  let scale = (1, 0.95, 0.9, 0.85, 0.8).find(fits)
  opening(if scale == none { 0.9 } else { scale })
}
#if report.front.len() > 0 and report.sections.len() > 0 { pagebreak(weak: true) }
#for section in report.sections {
  heading(plain(section.title))
  draw(section.blocks)
}
