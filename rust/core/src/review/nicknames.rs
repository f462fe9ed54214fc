//! The familiar forms of English given names.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

/// Each name, and those of its forms that do not just shorten it. The list is model-written.
const FAMILIAR: &str = "\
    abigail nabby gail,adelaide addie della,agnes nessa nessie,albert al bert bertie,\
    alexander al alec alick sandy sasha xander,alexandra sandra sandy sasha lexie,\
    alfred al fred freddie freddy,alice allie elsie,amanda mandy,amelia amy millie milly,\
    andrew andy drew,ann nan nancy nannie,anna nan nancy annie,anne nan nancy nannie,\
    anthony tony,antonia toni,arabella bella belle,augustus gus gussie,barbara babs bab,\
    beatrice bea trixie trix,bridget biddy,caroline carrie lina,\
    catherine kate katie katy kitty kit kathy katherine,cecilia cissy cissie celia,\
    charles charlie charley chuck chas,charlotte lottie lotty charlie,christina tina kirsty,\
    christopher kit,cornelius neil,david davy dave,deborah debbie,dolores lola,\
    dorothea dolly dora dot dodo,dorothy dolly dora dot dottie,edmund ed eddie ned ted teddy,\
    edward ed eddie eddy ned neddy ted teddy,edwin ed eddie ned,eleanor ellie nell nellie nelly nora,\
    eliza liza lizzie lizzy,elizabeth liz lizzie lizzy liza lisa beth bess bessie bessy betsy betsey \
    betty libby elsie,ellen nell nellie nelly,emily em emmy millie,emma em emmy,esther essie hetty,\
    eugene gene,euphemia effie,florence flo florrie flossie,frances fanny fan frankie,\
    francis frank frankie,frederick fritz,geoffrey jeff,gerald jerry,gertrude trudy,\
    harold hal harry,harriet hattie hatty,helen nell nellie nelly,helena lena nell,\
    henrietta etta hetty hettie,henry hal harry hank,herbert bert bertie,hester hetty,\
    isaac ike,isabel bel bella belle izzy,isabella bella belle izzy,jacob jake,\
    james jim jimmy jimmie jamie jem jemmy,jane janet jenny jennie,jeremiah jerry,jeremy jerry,\
    joanna jo,john jack jackie jock,joseph jo joe joey,josephine jo,judith judy,\
    katharine kate katie katy kitty kit,katherine kate katie katy kitty kit,kathleen kate kitty,\
    laurence larry,lawrence larry laurie,leonard lenny,letitia letty tish,louisa lulu,\
    madeleine maddy,margaret maggie madge meg peg peggy daisy maisie greta,\
    martha matty mattie patty,mary molly mollie polly may mamie,matilda tilly tilda mattie maud,\
    michael mike mikey mick mickey,nathaniel nate,nicholas nick nicky,oliver ollie noll,\
    olivia livy liv,patricia tricia trish patsy,patrick paddy,peregrine perry,philip pip,\
    philippa pippa,rebecca becky becca,richard dick dicky dickie rick ricky,\
    robert bob bobby bobbie robin bert bertie,roberta bobbie,sarah sally sal sadie,\
    sophia sophy sophie,stephen steve stevie,susan sue sukey suzy,susannah sue sukey,\
    teresa tess terry,theodore ted teddy,theresa tess tessa terry,thomas tom tommy,tobias toby,\
    victoria vicky tori,virginia ginny,walter wally wat,wilhelmina mina minnie,\
    william bill billy billie liam,winifred freda";

/// For each familiar form, the names that it stands for.
static FORMAL: LazyLock<FxHashMap<&str, Vec<&str>>> = LazyLock::new(|| {
    let mut formal: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for (name, forms) in FAMILIAR.split(',').filter_map(|line| line.split_once(' ')) {
        forms.split(' ').for_each(|form| formal.entry(form).or_default().push(name));
    }
    formal
});

/// The names of which a word in lower case is a listed form.
pub fn formal(word: &str) -> &'static [&'static str] {
    FORMAL.get(word).map_or(&[], Vec::as_slice)
}

/// Whether two words in lower case are listed as a name and its form, or as forms of one name.
pub fn are_listed(one: &str, other: &str) -> bool {
    let (ones, others) = (formal(one), formal(other));
    others.contains(&one) || ones.iter().any(|name| *name == other || others.contains(name))
}

/// Whether one word in lower case starts with the other, less an ending such as that of "Sammy".
pub fn shortens(one: &str, other: &str) -> bool {
    let begins = |short: &str, long: &str| {
        let bare = ["ie", "ey", "y"].iter().find_map(|ending| short.strip_suffix(ending));
        let root = match bare.unwrap_or(short).as_bytes() {
            [root @ .., last] if root.len() > 2 && root.last() == Some(last) => root,
            root => root,
        };
        // "Morgans" is a family.
        root.len() > 2 && long.as_bytes().starts_with(root) && long.strip_suffix('s') != Some(short)
    };
    one != other && (begins(one, other) || begins(other, one))
}

#[test]
fn a_nickname_is_listed_or_shortens_its_name() {
    assert!(are_listed("elizabeth", "lizzy") && are_listed("bess", "lizzy"));
    assert!(!are_listed("elizabeth", "kitty") && !are_listed("edward", "edmund"));
    assert!(shortens("sammy", "samuel") && shortens("benjamin", "ben") && shortens("ann", "annie"));
    assert!(
        !shortens("morgan", "morgans") && !shortens("al", "alice") && !shortens("mark", "maria")
    );
}
