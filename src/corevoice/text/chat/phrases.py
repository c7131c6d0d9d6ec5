"""The words for formulas, ticks and skipped code, by language. They are model-written.

A language with no phrase of its own gets its word for the sign, or else the sign itself, and never an English word.
"""

import functools
import re

from corevoice.text.normalize.sign_names import sign_names
from corevoice.text.words import word_set

# Each sign, the other ways of writing it, and its English.
_SIGNS = r"""
+ = plus; − - = minus; ± \pm = plus or minus; ∓ \mp = minus or plus; × * \times \cdot \ast \cdotp · ⋅ = times;
÷ \div = divided by; / \over = over; = = equals; ≠ != \ne \neq = is not equal to; < \lt = is less than;
> \gt = is greater than; ≤ <= \le \leq \leqslant = is less than or equal to; ≪ \ll = is much less than;
≥ >= \ge \geq \geqslant = is greater than or equal to; ≫ \gg = is much greater than; ≡ \equiv = is equivalent to;
≈ \approx \simeq = is approximately equal to; ∼ \sim = is similar to; ≅ \cong = is congruent to;
∝ \propto = is proportional to; ≔ := \coloneqq \triangleq = is defined as; ∈ \in = in; ∉ \notin = is not in;
∋ \ni = contains; ⊂ \subset \subseteq ⊆ = is a subset of; ⊃ \supset \supseteq = is a superset of; ∪ \cup = union;
∩ \cap = intersection; ∖ \setminus \backslash = without; ∅ \emptyset \varnothing = the empty set;
∀ \forall = for all; ∃ \exists = there exists; ¬ \neg \lnot = not; ∧ \land \wedge = and; ∨ \lor \vee = or;
→ \to \rightarrow \longrightarrow = to; ↦ \mapsto = maps to; ← \leftarrow \gets = gets; ↑ \uparrow = up;
⇒ \Rightarrow \implies \Longrightarrow = implies; ⇐ \Leftarrow \impliedby = follows from; ↓ \downarrow = down;
⇔ \iff \Leftrightarrow \Longleftrightarrow \leftrightarrow = if and only if; ∞ \infty = infinity;
⇌ \rightleftharpoons = is in equilibrium with; ∂ \partial = partial; ∇ \nabla = del; ∘ \circ = composed with;
∑ \sum = the sum; ∏ \prod = the product; ∫ \int = the integral; ∬ \iint = the double integral; ′ ' \prime = prime;
∭ \iiint = the triple integral; ∮ \oint = the contour integral; ⋃ \bigcup = the union; ⋂ \bigcap = the intersection;
! = factorial; % \% = percent; ° \degree = degrees; … ... \dots \ldots \cdots \vdots \ddots \dotsc = and so on;
⊥ \perp \bot = is perpendicular to; ∥ \parallel = is parallel to; ∠ \angle = angle; △ \triangle = triangle;
∴ \therefore = therefore; ∵ \because = because; ⊕ \oplus = circle plus; ⊗ \otimes = tensor; ⊙ \odot = circle dot;
ℏ \hbar = h bar; ℓ \ell = l; ∣ \mid = divides; ∤ \nmid = does not divide; † \dagger = dagger; ⊤ \top = top;
⋆ \star = star; mod \mod \bmod = mod; # \# = number; ＆ \& = and; \choose = choose; ✓ \checkmark = correct;
≻ \succ = succeeds; ≺ \prec = precedes; □ \square \blacksquare \qed = end of proof
"""
# In each entry, the key and its phrase. "{0}" and "{1}" stand for the parts.
_PHRASES = {
    "en": r"""yes=yes; no=no; warning=warning; code=A block of {0} code is skipped.; $=dollars; of=of; and=and;
    ^2={0} squared; ^3={0} cubed; ^×={0} star; ^†={0} dagger; ^⋆={0} star; power={0} to the power of {1};
    inverse={0} inverse; transpose={0} transpose; sub={0} sub {1}; over={0} over {1}; choose={0} choose {1};
    square root=the square root of {0}; cube root=the cube root of {0}; root=the {0} root of {1}; double=double;
    quantity=the quantity {0}; interval=the interval from {0} to {1}; from to=from {0} to {1}; ranging=over {0};
    limit={0} as {1}; approaches=approaches; base=base {0}; such that=such that; given=given; divides=divides;
    distributed=is distributed as;
    roughly=approximately;
    ratio=to; evaluated=, evaluated; ||=the absolute value of {0}; \|\|=the norm of {0}; \{\}=the set {0};
    \lfloor\rfloor=the floor of {0}; \lceil\rceil=the ceiling of {0}; vector=the vector {0}; not=not {0};
    matrix=the {1} by {2} matrix with rows: {0}; determinant=the determinant with rows: {0}; pmod=mod {0};
    hat={0} hat; bar={0} bar; overline={0} bar; vec=vector {0}; overrightarrow=vector {0}; dot={0} dot;
    ddot={0} double dot; tilde={0} tilde; xrightarrow=, with {0}, gives; set R=the real numbers;
    set N=the natural numbers; set Z=the integers; set Q=the rational numbers; set C=the complex numbers;
    sin=sine; cos=cosine; tan=tangent; cot=cotangent; sec=secant; csc=cosecant; arcsin=arc sine; arccos=arc cosine;
    arctan=arc tangent; sinh=hyperbolic sine; cosh=hyperbolic cosine; tanh=hyperbolic tangent; ln=the natural log;
    coth=hyperbolic cotangent; lg=log; exp=the exponential; det=the determinant; dim=the dimension; ker=the kernel;
    deg=the degree; gcd=the GCD; lcm=the LCM; min=the minimum; max=the maximum; sup=the supremum; inf=the infimum;
    lim=the limit; limsup=the upper limit; liminf=the lower limit; argmin=the arg min; argmax=the arg max;
    Pr=the probability; Re=the real part; Im=the imaginary part""",
    "es": """yes=sí; no=no; warning=atención; code=Se omite un bloque de código.; of=de; and=y; ^2={0} al cuadrado;
    ^3={0} al cubo; sub={0} sub {1}; over={0} sobre {1}; square root=raíz cuadrada de {0}; ∑=suma; ∏=producto;
    cube root=raíz cúbica de {0}; root=raíz {0} de {1}; ∫=integral; from to=desde {0} hasta {1}; lim=límite;
    limit={0} cuando {1}; approaches=tiende a; ∞=infinito; ∈=pertenece a; !=factorial; ||=valor absoluto de {0};
    sin=seno; cos=coseno; tan=tangente; ln=logaritmo natural; log=logaritmo; matrix=matriz: {0}; ′=prima; ⇒=implica;
    ∂=parcial; ∀=para todo; ∃=existe; →=a; choose={0} sobre {1}; ∪=unión; ∩=intersección; ⊂=contenido en;
    ⇔=si y solo si; ∅=conjunto vacío; ∇=nabla; ≡=congruente con; ∉=no pertenece a""",
    "fr": """yes=oui; no=non; warning=attention; code=Un bloc de code est omis.; of=de; and=et; ^2={0} au carré;
    ^3={0} au cube; sub={0} indice {1}; over={0} sur {1}; square root=racine carrée de {0}; ∑=somme; ∏=produit;
    cube root=racine cubique de {0}; root=racine {0} de {1}; ∫=intégrale; from to=de {0} à {1}; lim=limite;
    limit={0} quand {1}; approaches=tend vers; ∞=l'infini; ∈=appartient à; !=factorielle; ||=valeur absolue de {0};
    sin=sinus; cos=cosinus; tan=tangente; matrix=matrice: {0}; ′=prime; ⇒=implique; ∂=d rond; ∀=pour tout;
    ∃=il existe; →=vers; choose={1} parmi {0}; ∪=union; ∩=inter; ⊂=inclus dans; ⇔=équivaut à; ∅=ensemble vide;
    ∇=nabla; ≡=congru à; ∉=n'appartient pas à""",
    "it": """yes=sì; no=no; warning=attenzione; code=Un blocco di codice è omesso.; of=di; and=e; ^2={0} al quadrato;
    ^3={0} al cubo; over={0} fratto {1}; square root=radice quadrata di {0}; cube root=radice cubica di {0};
    root=radice {0} di {1}; ∑=somma; ∏=prodotto; ∫=integrale; from to=da {0} a {1}; lim=limite; limit={0} per {1};
    approaches=che tende a; ∞=infinito; ∈=appartiene a; !=fattoriale; ||=valore assoluto di {0}; sin=seno;
    cos=coseno; tan=tangente; matrix=matrice: {0}; ′=primo; ⇒=implica; ∂=de; ∀=per ogni; ∃=esiste; →=a;
    choose={0} su {1}; ∪=unione; ∩=intersezione; ⊂=contenuto in; ⇔=se e solo se; ∅=insieme vuoto; ∇=nabla;
    ≡=congruo a; ∉=non appartiene a""",
    "pt": """yes=sim; no=não; warning=atenção; code=Um bloco de código foi omitido.; of=de; and=e; ^2={0} ao quadrado;
    ^3={0} ao cubo; over={0} sobre {1}; square root=raiz quadrada de {0}; cube root=raiz cúbica de {0}; ∑=soma;
    root=raiz {0} de {1}; ∏=produto; ∫=integral; from to=de {0} até {1}; lim=limite; limit={0} quando {1};
    approaches=tende a; ∞=infinito; ∈=pertence a; !=fatorial; ||=módulo de {0}; sin=seno; cos=cosseno; tan=tangente;
    matrix=matriz: {0}; ′=linha; ⇒=implica; ∂=parcial; ∀=para todo; ∃=existe; →=para; choose={0} escolhe {1};
    ∪=união; ∩=interseção; ⊂=contido em; ⇔=se e somente se; ∅=conjunto vazio; ∇=nabla; ≡=congruente a;
    ∉=não pertence a""",
    "de": """yes=ja; no=nein; warning=Achtung; code=Ein Codeblock wird übersprungen.; of=von; ^2={0} Quadrat;
    over={0} durch {1}; square root=Wurzel aus {0}; cube root=dritte Wurzel aus {0}; root={0}. Wurzel aus {1};
    ∑=Summe; ∏=Produkt; ∫=Integral; from to=von {0} bis {1}; lim=Limes; limit={0} für {1}; approaches=gegen;
    ∞=unendlich; ∈=Element von; !=Fakultät; ||=Betrag von {0}; sin=Sinus; cos=Kosinus; tan=Tangens; ′=Strich;
    matrix=Matrix: {0}; ⇒=daraus folgt; ∂=partiell; ∀=für alle; ∃=es gibt; →=nach; choose={0} über {1};
    ∪=vereinigt mit; ∩=geschnitten mit; ⊂=Teilmenge von; ⇔=genau dann wenn; ∅=leere Menge; ∇=Nabla; ≡=kongruent;
    ∉=nicht Element von""",
    "hi": """yes=हाँ; no=नहीं; warning=चेतावनी; code=कोड का एक हिस्सा छोड़ा गया है।; ^2={0} का वर्ग; ^3={0} का घन;
    over={0} बटा {1}; square root={0} का वर्गमूल; cube root={0} का घनमूल; ∑=योग; ∏=गुणनफल; ∫=समाकल; ∞=अनंत;
    from to={0} से {1} तक; lim=सीमा; !=क्रमगुणित; matrix=आव्यूह: {0}""",
    "zh": """yes=是; no=否; warning=注意; code=此处略过一段代码。; ^2={0}的平方; ^3={0}的立方; power={0}的{1}次方;
    over={1}分之{0}; square root=根号{0}; cube root={0}的立方根; root={1}的{0}次方根; ∑=求和; ∏=求积; ∫=积分;
    from to=从{0}到{1}; lim=极限; approaches=趋于; ∈=属于; !=的阶乘; ||={0}的绝对值; matrix=矩阵: {0}; −=减;
    ′=撇; ⇒=推出; ∂=偏; →=到; ≤=小于等于; ≥=大于等于""",
    "ja": """yes=はい; no=いいえ; warning=注意; code=コードは省略します。; power={0}の{1}乗; over={1}ぶんの{0};
    square root=ルート{0}; cube root={0}の立方根; root={1}の{0}乗根; ∑=シグマ; ∫=インテグラル; lim=リミット;
    from to={0}から{1}まで; !=の階乗; ||={0}の絶対値; matrix=行列: {0}; sin=サイン; cos=コサイン; ′=ダッシュ""",
    "ko": """yes=예; no=아니요; warning=주의; code=코드는 생략합니다.; ^2={0} 제곱; power={0}의 {1} 제곱;
    over={1} 분의 {0}; square root=루트 {0}; ∑=시그마; ∫=적분; from to={0}부터 {1}까지; lim=극한; !=팩토리얼""",
    "nl": """yes=ja; no=nee; warning=let op; code=Een codeblok wordt overgeslagen.; ^2={0} kwadraat; ∑=som;
    square root=wortel {0}; ∫=integraal; from to=van {0} tot {1}; lim=limiet; ∞=oneindig""",
    "pl": """yes=tak; no=nie; warning=uwaga; code=Pominięto blok kodu.; ^2={0} do kwadratu; ∑=suma; ∫=całka;
    square root=pierwiastek z {0}; from to=od {0} do {1}; lim=granica; ∞=nieskończoność""",
    "ru": """yes=да; no=нет; warning=внимание; code=Блок кода пропущен.; ^2={0} в квадрате; ∑=сумма; ∫=интеграл;
    square root=корень из {0}; from to=от {0} до {1}; lim=предел; ∞=бесконечность""",
}
# For every other language. A sign in angle brackets stands for that language's word for it.
_WITH_SIGNS = r"""yes=<+>; no=<−>; warning=!; code=…; and=<+>; power={0} <^> {1}; sub={0} {1}; over={0} <÷> {1};
choose={0}, {1}; square root=<√> {0}; cube root=3 <√> {0}; root={0} <√> {1}; quantity=, {0}; interval=, {0}, {1};
from to=, {0}, {1},; ranging=, {0},; limit={0}, {1},; approaches=→; base={0}; such that=,; given=,; divides=,;
ratio=<÷>; evaluated=,; ||=, {0},; \|\|=, {0},; \{\}=, {0}; \lfloor\rfloor=, {0},; \lceil\rceil=, {0},; vector=, {0};
matrix=, {0}; determinant=det, {0}; not=¬ {0}; pmod=mod {0}; xrightarrow=→ {0},; /=<÷>; of=; double=;
hat={0}; bar={0}; overline={0}; vec={0}; overrightarrow={0}; dot={0}; ddot={0}; tilde={0}; ＆=&; \choose=,;
ℓ=l; ℏ=h"""

_COMMON_WORDS = {
    "en": word_set("the of and is to that with for this are we"),
    "es": word_set("el los las es y del una por que con"),
    "fr": word_set("le les est et des une du pour dans nous"),
    "it": word_set("il è di che della per una sono gli"),
    "pt": word_set("é não uma do da os em são com"),
    "de": word_set("der die das ist und ein eine mit nicht"),
}
_SCRIPTS = {
    "ja": "[\u3040-\u30ff]",
    "ko": "[가-힣]",
    "zh": "[\u4e00-\u9fff]",
    "ru": "[а-я]{2}",
    "hi": "[\u0900-\u097f]",
}
_SYNONYMS = {"cmn": "zh", "yue": "zh"}


def _read_signs() -> tuple[dict[str, str], dict[str, str]]:
    signs: dict[str, str] = {}
    english = {}
    for entry in _SIGNS.split(";"):
        written, _, name = entry.rpartition(" = ")
        forms = written.split()
        signs |= dict.fromkeys(forms, forms[0])
        english[forms[0]] = name.strip()
    return signs, english


SIGNS, _ENGLISH_SIGNS = _read_signs()


def phrase(key: str, language: str) -> str:
    return _phrases(language).get(key, key)


def has_phrase(key: str, language: str) -> bool:
    return key in _phrases(language)


def language_of(code: str, text: str) -> str:
    """From a voice's code, such as "pt-br". A voice that has none is taken to speak the language of `text`."""
    if code:
        language = re.split("[-_]", code.lower())[0]
        return _SYNONYMS.get(language, language)
    for language, letters in _SCRIPTS.items():
        if re.search(letters, text):
            return language
    words = re.findall(r"[^\W\d_]+", text.lower())
    return max(_COMMON_WORDS, key=lambda language: sum(word in _COMMON_WORDS[language] for word in words))


@functools.cache
def _phrases(language: str) -> dict[str, str]:
    own = _entries(_PHRASES.get(language, ""))
    if language == "en":
        return _ENGLISH_SIGNS | own
    names = sign_names(language)
    with_signs = re.sub("<(.)>", lambda sign: names.get(sign[1], sign[1]), _WITH_SIGNS)
    return names | _entries(with_signs) | own


def _entries(listed: str) -> dict[str, str]:
    entries = {}
    for entry in listed.split(";"):
        key, _, said = entry.strip().partition("=")
        if key:
            entries[key] = said
    return entries
