use crate::Desk;

const PAIRS: [[&str; 2]; 6] = [
    ["the house", "das Haus"],
    ["the book", "das Buch"],
    ["", "allein"],
    ["a book", "ein Buch"],
    ["a house", "ein Haus"],
    ["<b> & co", "<b> & co"],
];
const LINKS: &str = "0-0 1-1\n0-0 1-1\n\n0-0 1-1\n0-0 1-1\n0-0 1-1 2-2\n";

fn with_pairs() -> Desk {
    let desk = Desk::new();
    for (side, name) in ["en", "de"].into_iter().enumerate() {
        desk.write(name, PAIRS.map(|pair| format!("{}\n", pair[side])).concat());
    }
    desk.write("both", PAIRS.map(|pair| pair.join(" ||| ") + "\r\n").concat());
    desk
}

#[test]
fn each_model_links_two_files_or_one_line_for_line() {
    let desk = with_pairs();
    for model in ["joint", "ibm1", "ibm2", "hmm", "fertility"] {
        assert_eq!(desk.run(&format!("align en de --model {model}")), LINKS, "{model}");
    }
    assert_eq!(desk.run("align both --symmetrize grow-diag-final-and"), LINKS);
}

#[test]
fn a_neural_aligner_finds_words_out_of_order_and_is_saved() {
    let desk = Desk::new();
    let mut random = fastrand::Rng::with_seed(1);
    let pair = |_| {
        let mut words = Vec::from_iter('a'..='l');
        random.shuffle(&mut words);
        let other = |at: usize| char::from(words[at] as u8 + 13);
        format!("{} {} {} ||| {} {} {}\n", words[0], words[1], words[2], other(1), other(0), other(2))
    };
    desk.write("pairs", (0..200).map(pair).collect::<String>());
    desk.write("new", "a b c d ||| o n p q\n ||| n\n");
    for model in ["recurrent", "aggregation"] {
        let links = desk.run(&format!("align pairs --model {model} --save {model}"));
        assert!(links.lines().filter(|&line| line == "0-1 1-0 2-2").count() > 190, "{model}: {links}");
        assert_eq!(desk.run(&format!("align pairs --load {model}")), links);
        assert!(desk.run(&format!("align new --load {model}")).ends_with("\n\n"));
    }
}

#[test]
fn a_saved_model_aligns_new_pairs() {
    let desk = with_pairs();
    desk.run("align both --save model --lexicon lexicon --draw picture.svg --line 6");
    assert!(desk.read("lexicon").contains("book Buch 1.0000000 1.0000000 2\n"));
    assert!(desk.read("picture.svg").contains("&lt;b&gt;") && !desk.read("picture.svg").contains("<b>"));
    desk.write("new", "book house ||| Haus Buch\n");
    assert_eq!(desk.run("align new --load model"), "0-1 1-0\n");
    desk.refuses("align new --load lexicon", "not an aligner");
    desk.refuses("align en", "en:1");
    desk.refuses("align en new", "same number");
}

#[test]
fn the_error_rate_is_that_of_a_worked_example() {
    // Of three links one is sure and one possible, and two were sure in all: 1 - (1 + 2) / (3 + 2).
    let desk = Desk::new();
    desk.write("found", "0-0 1-1 2-2\n");
    desk.write("gold", "0-0 1?1 2-3\n");
    assert_eq!(desk.run("score --aer found gold"), "AER = 40.00, precision 66.67, recall 50.00\n");
}
