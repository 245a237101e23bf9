package analysis

import "strings"

// stopWords are English function words. They are stored, but count only in a query that has no other word.
var stopWords = setOf(`
	a an the this that these those some any each every either neither all both such other another
	i me my mine myself we us our ours ourselves you your yours yourself yourselves
	he him his himself she her hers herself it its itself they them their theirs themselves
	anyone anything someone something
	what which who whom whose when where why how whether
	am is are was were be been being have has had having do does did doing done
	can could shall should will would might must
	and but or nor so if then than because as while until although though
	about above across after against along among at before below between by down during for from
	in into of off on onto out over through to toward towards under up upon with within without
	again also ever here there just more most much many no not now once only very too`)

// contractions are the endings that an apostrophe attaches to a word.
var contractions = setOf("s t d m ll re ve")

// baseForms maps the irregular forms that a suffix stemmer cannot reach. Forms that are often
// another word (left, rose, ground, bit) are left out.
var baseForms = formsOf(`
	become:became begin:began,begun break:broke,broken bring:brought build:built buy:bought
	catch:caught choose:chose,chosen come:came deal:dealt draw:drew,drawn drink:drank,drunk
	drive:drove,driven eat:ate,eaten fall:fell,fallen feed:fed feel:felt fight:fought find:found
	fly:flew,flown forget:forgot,forgotten freeze:froze,frozen get:got,gotten give:gave,given
	go:went,gone,goes grow:grew,grown hang:hung hear:heard hide:hid,hidden hold:held keep:kept
	know:knew,known lead:led learn:learnt lend:lent lose:lost make:made mean:meant meet:met pay:paid
	ride:rode,ridden run:ran say:said see:saw,seen seek:sought sell:sold send:sent shake:shook,shaken
	shoot:shot show:shown sing:sang,sung sit:sat sleep:slept speak:spoke,spoken spend:spent
	stand:stood steal:stole,stolen stick:stuck swim:swam,swum take:took,taken teach:taught tell:told
	think:thought throw:threw,thrown understand:understood wake:woke,woken wear:wore,worn win:won
	write:wrote,written
	child:children foot:feet index:indices man:men matrix:matrices mouse:mice tooth:teeth woman:women`)

func setOf(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

func formsOf(entries string) map[string]string {
	bases := map[string]string{}
	for entry := range strings.FieldsSeq(entries) {
		base, forms, _ := strings.Cut(entry, ":")
		for form := range strings.SplitSeq(forms, ",") {
			bases[form] = base
		}
	}
	return bases
}
