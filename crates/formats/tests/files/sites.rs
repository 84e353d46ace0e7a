//! The syntax of site generators in Markdown and HTML, and forms.

use lichen_formats::Suggestion;

use crate::documents::{assert_shouts, both, draft_with, shout, written};
use crate::folder;

pub const CONTAINERS: &str = r#"import Tabs from '@theme/Tabs';
import {
  Pot,

  Cup } from './tea';

:::note
⟦Boil
water→BOIL WATER⟧
:::

::::tip[⟦Use *soft* water→USE *SOFT* WATER⟧]{.wide}
::: details ⟦Why so→WHY SO⟧ {open}
⟦Lime→LIME⟧
:::
::::

1. ⟦Wait→WAIT⟧
   :::warning ⟦Hot→HOT⟧
   ⟦Steam→STEAM⟧
   :::

::: {.callout-note title="⟦Leaves→LEAVES⟧"}
⟦Loose→LOOSE⟧
:::

:::{admonition} ⟦Milk→MILK⟧
:class: tip
⟦Last→LAST⟧
:::

:::{code-block} python
pour(the, tea)
:::

```{note}
⟦Sugar→SUGAR⟧ {ref}`sweet things`
```

::: tea.pot.Kettle
  options: kept

> [!TIP] ⟦Warm it→WARM IT⟧
> ⟦First→FIRST⟧

<Tabs values={[{label: 'a b', value: 1 > 0}]}>
  <TabItem value="green" label="⟦Green→GREEN⟧">
    - ⟦one→ONE⟧
    - ⟦two {props.cups} cups→TWO {props.cups} CUPS⟧
  </TabItem>
  <TabItem
    value="black"
  >

    ⟦Strong *and*
    dark→STRONG *AND* DARK⟧

    ```sh
    kept
    ```

  </TabItem>
</Tabs>

{/* not for
readers */}
"#;

pub const MKDOCS: &str = r#"!!! note inline end
    ⟦Boil
    water→BOIL WATER⟧

    ???+ tip "⟦Use `soft` water→USE `soft` WATER⟧"

        ⟦Lime→LIME⟧

            kept

- ⟦Wait→WAIT⟧

    === "⟦Green→GREEN⟧"
        ⟦Briefly→BRIEFLY⟧ :smile:

    === "⟦Black→BLACK⟧"

        ```md
        !!! note "kept"
        ```

/// warning | ⟦Hot→HOT⟧
⟦Press ++ctrl+c++ or ==run==→PRESS ++ctrl+c++ OR ==RUN==⟧
///

⟦Term→TERM⟧
:   ⟦See [the pot][included] and [more](a.md){ .button } now→SEE [THE POT][included] AND [MORE](a.md){ .button } NOW⟧

⟦Cup→CUP⟧
:   !!! note

        ⟦Full→FULL⟧

    * ++esc++ ⟦is H~2~O, \(x = {b}\) or \(n\)→IS H~2~O, \(x = {b}\) OR \(n\)⟧

## ⟦Lid→LID<a id="lid"></a>⟧ { data-hidden }

⟦See [our
shop] [shop] and [the till] now→SEE [OUR SHOP] [shop] AND [THE TILL][the till] NOW⟧
[the till]: till.md

[shop]: shop.md

!!! tip
    ```

=== "⟦After stray code→AFTER STRAY CODE⟧"
    ```
    kept
    ```

[TOC]

--8<-- "other page.md"

<div class="grid" markdown>
- [⟦one→ONE⟧](a.md)
- ⟦two→TWO⟧
</div>
⟦Then *stir*→THEN *STIR*⟧

*[CTC]: ⟦Crush and curl→CRUSH AND CURL⟧
"#;

pub const TEMPLATES: &str = r#"{{< notice type="hot tea" >}}
⟦Read [this]({{< ref "a b.md" >}}) at {{% param "the_shop" %}} now→READ [THIS]({{< ref "a b.md" >}}) AT {{% param "the_shop" %}} NOW⟧
{{< /notice >}}

{{% details title="⟦More tea→MORE TEA⟧" class="wide one" text="true" %}}
⟦Ask {{< tip text="the cook" id="the cook" >}} first→ASK {{< tip text="THE COOK" id="the cook" >}} FIRST⟧
{{% /details %}}

{% include figure.html src="a b.png" caption='⟦A pot→A POT⟧' title="pot.png" %}

<div translate="no">

{{< figure caption="kept" >}}

</div>

{{< tabpane >}}
{{< tab header="toml" >}}
kept = true
{{< /tab >}}
{{< tab text=true >}}
⟦Prose→PROSE⟧
{{< /tab >}}
{{< /tabpane >}}

{% capture path %}/shop/{{ tea | slugify }}/index{% endcapture %}
{% capture note %}⟦Mind the lid→MIND THE LID⟧{% endcapture %}

{% raw %}
⟦Write {{ name }} there→WRITE {{ name }} THERE⟧
{% endraw %}

⟦See [till] now→SEE [TILL][till] NOW⟧

[till]:
  <{{% param shop %}}/till>

{{< highlight go >}}
pour(tea)

wait()
{{< /highlight >}}

{% raw %}Kept {{{% endraw %}

{% comment %}
Kept
{% endcomment %}

{# kept too #}

⟦Show `{{` and `}}`, {% if cold %}dear{% endif %} {{ user | upcase }}→SHOW `{{` AND `}}`, {% if cold %}DEAR{% endif %} {{ user | upcase }}⟧
{: .lead}

{% if many %}⟦Cups→CUPS⟧{% else %}⟦A cup→A CUP⟧{% endif %}

| ⟦Tea→TEA⟧ | 1 |
|---|---|
{% for tea in teas %}
| {{ tea.name }} | ⟦ready→READY⟧ |
{% endfor %}

⟦Go <a {% if a > b %}class="x y"{% endif %}>home</a> or to {{ site.url }}/the/shop.→GO <a {% if a > b %}class="x y"{% endif %}>HOME</a> OR TO {{ site.url }}/the/shop.⟧

[shop]: {{ "/shop" | relative_url }} "⟦Our shop→OUR SHOP⟧"
"#;

pub const HTML: &str = r#"---
title: ⟦Tea→TEA⟧
---
<html lang="{{ page.lang }}"><title>⟦Tea at {{ site["name"] }}→TEA AT {{ site["name"] }}⟧</title>
{% for cup in cups if cup.size > 2 and cup.x<y %}
⟦Pour &amp; wait→POUR &amp; WAIT⟧
{% endfor %}
<a href="{{ "/a" | url }}" {% if on %}class="on"{% endif %} title="⟦See {{ cup | e("html") }}→SEE {{ cup | e("html") }}⟧">⟦Go→GO⟧</a>
<p><img alt="{% if full %}⟦Full→FULL⟧{% else %}⟦Empty→EMPTY⟧{% endif %}">
<p>{# <p>kept #}⟦Write &#123;&#123; first→WRITE &#123;&#123; first⟧
<script>const a = "{{";</script><p>⟦Between→BETWEEN⟧<script>const b = "}}";</script>
{{- /* Kept {{ .Too }} and so

on */ -}}{{!-- kept {{too}} here --}}
{{ range .Pages }}⟦Page→PAGE⟧{{ end }}<{{ tag }} class="big">
<noscript><p>⟦No scripts→NO SCRIPTS⟧</p></noscript>
"#;

#[test]
fn containers_keep_their_fences_while_titles_and_bodies_are_translated() {
    assert_shouts("a.md", "de", CONTAINERS);
    assert_shouts("a.md", "de", MKDOCS);
}

#[test]
fn template_tags_come_through() {
    assert_shouts("a.md", "de", TEMPLATES);
    assert_shouts("a.html", "de", HTML);
}

#[test]
fn no_syntax_reaches_the_translator_but_a_plain_variable() {
    let page = "Hi {{ user.name }}, {% if a %}dear{% endif %} {{ b | c }} friend\n{: .wide}";
    let (_, asked) = draft_with("a.md", page.as_bytes(), "de", shout).unwrap();
    assert_eq!(asked, ["Hi {{ user.name }}, <g2>dear</g2> <x3/> friend"]);
}

#[test]
fn an_attribute_list_moves_with_its_element() {
    let draft = written("a.md", "See [tea](a.md){: .wide} now", "de", |_| "<g1>Tee</g1> ansehen".into());
    assert_eq!(draft, "[Tee](a.md){: .wide} ansehen");
}

#[test]
fn a_draft_never_becomes_a_fence_or_a_template() {
    for draft in [":::note", "!!! note", "??? tip", "a {{ b }}", "a {% b %}", "a {# b #}", "/// tip", ": a"] {
        for name in ["a.md", "a.html"] {
            let once = written(name, "tea", "de", |_| draft.into());
            assert!(!once.contains("{{") && !once.contains("{%"), "{once}");
            assert_eq!(draft_with(name, once.as_bytes(), "de", shout).unwrap().1, [draft], "{once}");
        }
    }
}

#[test]
fn a_draft_never_ends_the_argument_that_it_is_in() {
    let draft = written("a.md", "{{< a title=\"Tea\" alt='Tea' >}}", "de", |_| r#"l'"eau" >}} \"#.into());
    assert_eq!(draft, r#"{{< a title="l'”eau” >)) /" alt='l’"eau" >)) /' >}}"#);
}

#[test]
fn html_in_a_quotation_is_translated() {
    assert_shouts("a.md", "de", "> <p>\n> ⟦Hot\n> tea→HOT TEA⟧\n> </p>\n");
}

#[test]
fn front_matter_gets_its_title_description_and_language() {
    for page in [
        "---\nby: Zoë\nlang: ⟦en→pt-BR⟧\ntitle: ⟦Tea\n  time→TEA TIME⟧ # kept\nmenu:\n  title: kept\nlanguage: python\n---\n",
        "---\ntitle: ⟦'It''s: tea'→\"IT'S: TEA\"⟧ # kept\nlocale: ⟦en_GB→pt_BR⟧\ntags: [title, tea]\n---\n",
        "---\ndescription: >- # kept\n  ⟦Hot\n  tea→HOT TEA⟧\n\n  ⟦Cake→CAKE⟧\n# kept\ntitle: false\n---\n",
        "---\ntitle: ⟦Tea at {{ a[\"b\"] }}→\"TEA AT {{ a[\\\"b\\\"] }}\"⟧\n---\n",
        "+++\ntitle = ⟦'Tea'→\"TEA\"⟧\nlang = \"⟦en→pt-BR⟧\"\n[menu]\ntitle = \"kept\"\n+++\n⟦Cake→CAKE⟧\n",
        "{\n  \"title\": \"⟦Tea→TEA⟧\",\n  \"slug\": \"tea\"\n}\n⟦Cake→CAKE⟧\n",
        "---\n---\n⟦Cake→CAKE⟧\n\n---\n⟦Tea→TEA⟧\n\n---\n",
    ] {
        assert_shouts("a.md", "pt-BR", page);
    }
}

#[test]
fn a_yaml_value_is_quoted_when_it_would_be_read_as_something_else() {
    for (draft, value) in [
        ("Tee, heiß", "Tee, heiß"),
        ("Tee: heiß", "\"Tee: heiß\""),
        ("Tee #1", "\"Tee #1\""),
        ("No", "\"No\""),
        ("\"Tee\" \\", r#""\"Tee\" \\""#),
    ] {
        let page = written("a.md", "---\nlang: en\ntitle: Tea\n---\n", "no", |_| draft.into());
        assert_eq!(page, format!("---\nlang: \"no\"\ntitle: {value}\n---\n"));
    }
}

#[test]
fn front_matter_that_does_not_parse_stays_and_is_counted() {
    let (draft, _) = draft_with("a.md", b"---\ntitle: a: b\n---\ntea", "de", shout).unwrap();
    assert_eq!(draft.bytes, b"---\ntitle: a: b\n---\nTEA");
    assert_eq!(draft.kept.to_string(), "1 block of front matter that does not parse");
}

#[test]
fn a_translated_heading_keeps_its_id() {
    let page = "# ⟦What's *new* in `v2.0`?→WHAT'S *NEW* IN `v2.0`?<a id=\"whats-new-in-v20\"></a>⟧ #\n\
        ⟦Café→CAFé<a id=\"café\"></a><a id=\"cafe\"></a>⟧\n---\n\
        ## ⟦Café→CAFé<a id=\"café-1\"></a>⟧\n\
        ## API\n\
        <h2>⟦Last one→LAST ONE<a id=\"last-one\"></a>⟧</h2>\n\n\
        [1](#cafe) [2](#caf%C3%A9-1)\n";
    assert_shouts("a.md", "de", page);
    let with_lists = "# ⟦Tea→TEA⟧ {#top}\n## ⟦Hot tea→HOT TEA {#hot-tea}⟧\n## ⟦Cake→CAKE⟧ {.wide⟦→ #cake⟧}\n";
    assert_shouts("a.md", "de", with_lists);
}

#[test]
fn the_id_is_the_one_that_the_sites_generator_made() {
    let page = "## 1. Café & tea's\n## 1. Café & tea's\n";
    for (marker, ids) in [
        ("_config.yml", ["<a id=\"1-café--teas\"></a>", "<a id=\"1-café--teas-1\"></a>"]),
        ("hugo.toml", [" {#1-café--teas}", " {#1-café--teas-1}"]),
        ("docs/hugo.toml", ["<a id=\"1-café--teas\"></a>", "<a id=\"1-café--teas-1\"></a>"]),
        ("mkdocs.yml", ["<a id=\"1-cafe-teas\"></a>", "<a id=\"1-cafe-teas_1\"></a>"]),
        (".vitepress/config.js", ["<a id=\"_1-cafe-tea-s\"></a>", "<a id=\"_1-cafe-tea-s-1\"></a>"]),
    ] {
        let site = folder(&[(marker, b""), ("docs/a.md", page.as_bytes())]);
        let document = crate::read_document(&site.path().join("docs/a.md")).unwrap();
        let draft = document.draft(&crate::languages("en", "de"), |passages| {
            Ok(passages.iter().map(|_| Suggestion { text: "Tee".into(), note: None }).collect())
        });
        assert_eq!(String::from_utf8(draft.unwrap().bytes).unwrap(), ids.map(|id| format!("## Tee{id}\n")).concat());
    }
}

pub const FORM: &str = r#"<form><select name="tea">
<option⟦→ value="Green &amp; &quot;mild&quot;"⟧> ⟦Green &amp;
  "mild"→GREEN &amp; "MILD"⟧
<option selected label="⟦Dark→DARK⟧"⟦→ value="Black"⟧>⟦Black→BLACK⟧</option>
<option value="">⟦None→NONE⟧<option :value="id">⟦Bound→BOUND⟧<option>Size {{ size }}<option>OK<option>2</select>
<datalist><option value="Mint"><option⟦→ value="Sage"⟧>⟦Sage→SAGE⟧</option></datalist>
<input type="SUBMIT" name="action" value="Order tea"><input type="submit" value="⟦Send→SEND⟧">
<input type="reset" name="reset" value="⟦Clear→CLEAR⟧"><input type="hidden" name="step" value="first page">
<input type="radio" name="milk" value="with milk"><button name="go" value="right now">⟦Go→GO⟧</button>
<textarea name="note" placeholder="⟦Note→NOTE⟧">No sugar</textarea></form>
"#;

#[test]
fn a_translated_form_submits_the_same_data() {
    assert_shouts("a.html", "de", FORM);
}

#[test]
fn a_page_whose_drafts_are_its_sources_keeps_its_bytes() {
    for (name, page) in
        [("a.md", CONTAINERS), ("a.md", MKDOCS), ("a.md", TEMPLATES), ("a.html", HTML), ("a.html", FORM)]
    {
        let [source, _] = both(page);
        assert_eq!(written(name, &source, "de", str::to_owned), source);
    }
}

#[test]
fn pages_of_shuffled_syntax_keep_their_bytes_and_never_panic() {
    let marks: Vec<&str> = "\n|\n\n|\r\n|    |\t|> |- |# |é|tea |:::|!!! a|=== \"|\"|```|`|{|}|{{|}}|{% if a %}|{% else %}|\
        {% endif %}|{% raw %}|{% endraw %}|{{< a >}}|{#a}|{: .a}|[|![|]|](a \"b c\")|[a]: b 'c'|*|**|<|>|<A>|</A>|<Tab>|\
        {{< a title=\"b\" >}}|[a] |<!--|-->|<Tab/>\n|<p markdown>|<option>|<h1>|</h1>|<a title=\"|<noscript>|---\n|title: |: |==|:a:|\\|&amp;|$"
        .split('|')
        .collect();
    let mut random = fastrand::Rng::with_seed(5);
    for name in ["a.md", "a.mdx", "a.html"].into_iter().cycle().take(600) {
        let page: String = (0..random.usize(..30)).map(|_| marks[random.usize(..marks.len())]).collect();
        let same = written(name, &page, "en", str::to_owned);
        // Only the label that `[text]` gains may be new.
        assert!(same == page || same.contains("]["), "{page:?} {same:?}");
        assert_eq!(
            written(name, &page, "de", shout).matches("endif").count(),
            page.matches("endif").count(),
            "{page:?}"
        );
    }
}

#[test]
fn a_page_in_memory_is_not_taken_for_a_part_of_a_site_on_disk() {
    let site = folder(&[("hugo.toml", b""), ("docs/a.md", b"# Tea\n")]);
    let path = site.path().join("docs/a.md");
    let drafted = |input| {
        let document = lichen_formats::FileFormat::of_path(&path).unwrap().read_document(input).unwrap();
        let translate = |_: &[&_]| Ok(vec![Suggestion { text: "Tee".into(), note: None }]);
        String::from_utf8(document.draft(&crate::languages("en", "de"), translate).unwrap().bytes).unwrap()
    };
    assert_eq!(drafted(lichen_formats::Input::File(&path)), "# Tee {#tea}\n");
    let upload = lichen_formats::Input::Bytes { name: path.to_str().unwrap(), bytes: b"# Tea\n" };
    assert_eq!(drafted(upload), "# Tee<a id=\"tea\"></a>\n");
}
