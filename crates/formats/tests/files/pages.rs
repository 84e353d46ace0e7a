use crate::documents::{assert_shouts, both, draft_with, shout, written};

pub const HTML: &str = r#"<!DOCTYPE html>
<html lang="⟦en→de⟧"><head><title>⟦Tea &amp; <cake>→TEA &amp; &lt;cake&gt;⟧</title>
<meta name=description content='⟦it&#39;s tea→IT&#39;S TEA⟧'><meta name="viewport" content="width=device-width">
<style>p { color: red }</style><script>if (a < b) say("<p>hi</p>")</script>
<body><nav><a href="/">⟦Home→HOME⟧</a> | <a href="/é" title=⟦Shop→"SHOP"⟧><i class="icon"></i> ⟦Café→CAFé⟧</a></nav>
<p>
  ⟦Pour   <B>hot
  tea</B>&nbsp;with→POUR <B>HOT TEA</B>&nbsp;WITH⟧ <code>pour <b>it</b></code><!-- why --> <img src="a.png" alt="⟦a pot→A POT⟧"> ⟦at→AT⟧ <span translate="no" title="kept">Moss</span>.<br>⟦Next→NEXT⟧
<p translate=no>Kept <em translate="yes">⟦but this→BUT THIS⟧</em><p>⟦Open again→OPEN AGAIN⟧
<ul><li class="a notranslate">kept<li>⟦item→ITEM⟧ <svg><title>kept</title><path d="M0"/></svg> ⟦two→TWO⟧</ul>
<pre>kept  <b>too</b></pre><input type="submit" value="⟦Send→SEND⟧"><input value="kept" placeholder="⟦Name→NAME⟧">
<textarea>kept</textarea><td>12 &euro;</td>
"#;

pub const MARKDOWN: &str = r#"---
layout: kept
---
# ⟦Tea→TEA⟧ {#top}

⟦Pour *hot __tea__*
with→POUR *HOT __TEA__* WITH⟧ `pour --now` ⟦from [the pot](a.md "a pot") or→FROM [THE POT](a.md "A POT") OR⟧ <https://example.org>.[^1]\
⟦\*Not\* a_b &amp; [the shop] and [it][] or→\*NOT\* A_B & [THE SHOP][the shop] AND [IT][it] OR⟧ [`it`] ![⟦a *pot*→A *POT*⟧](a.png) <kbd>Enter</kbd>

> [!NOTE]
> ⟦One
> two→ONE TWO⟧

- [x] [⟦Done→DONE⟧](b.md)
  1. **⟦Deep→DEEP⟧**

| ⟦Name→NAME⟧ | 2 |
|---|---|
| ⟦a \| b→A \| B⟧ | $x + y$ |

```sh
kept
```

    kept

<div translate="no">

Kept *too*.

</div>
<p align="center">⟦a * b→A * B⟧</p>

[^1]: ⟦A note→A NOTE⟧

[the shop]: c.md
[it]: d.md
[`it`]: e.md
"#;

#[test]
fn only_the_prose_of_a_page_changes() {
    assert_shouts("a.html", "de", HTML);
    assert_shouts("a.md", "de", MARKDOWN);
}

#[test]
fn a_sentence_is_asked_for_whole_and_without_the_tags_around_it() {
    let (_, asked) = draft_with("a.html", both(HTML)[0].as_bytes(), "de", shout).unwrap();
    for text in ["Café", "Pour <g1>hot tea</g1>\u{a0}with <x2/><x3/> <x4/> at <x5/>.", "a pot"] {
        assert!(asked.iter().any(|found| found == text), "{asked:?}");
    }
}

#[test]
fn a_passage_that_stays_the_same_keeps_its_bytes() {
    for (name, text) in [("a.md", both(MARKDOWN)[0].clone()), ("a.html", both(HTML)[0].replace("=Shop", "='Shop'"))] {
        assert_eq!(written(name, &text, "en", str::to_owned), text);
    }
}

#[test]
fn emphasis_that_marks_cannot_spell_is_written_as_tags() {
    assert_eq!(written("a.md", "the _tea_ pot", "de", |_| "die <g1>Tee</g1>kanne".into()), "die <em>Tee</em>kanne");
    assert_eq!(written("a.md", "the *tea* pot", "de", |_| "die <g1>Tee</g1>kanne".into()), "die *Tee*kanne");
}

#[test]
fn a_page_that_declares_another_charset_gets_references() {
    let meta = "<meta http-equiv=Content-Type content='text/html; charset=iso-8859-1'>";
    assert_eq!(written("a.html", &format!("{meta}sweet"), "de", |_| "süß".into()), format!("{meta}s&#xFC;&#xDF;"));
}
