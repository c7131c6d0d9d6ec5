"""Names of units and currencies. A "~" marks where the plural's s goes; "a|b" gives both forms."""

from corevoice.text.normalize.english.rules import table

UNITS = table(
    """%=percent; ‰=per mille; °=degree~; °C=degree~ celsius; °F=degree~ fahrenheit; °K=degree~ kelvin;
    °N=degree~ north; °S=degree~ south; °E=degree~ east; °W=degree~ west; deg=degree~; degs=degree~;
    C=degree~ celsius;
    F=degree~ fahrenheit; K=kelvin; ¢=cent~; p=penny|pence;
    km=kilometer~; m=meter~; cm=centimeter~; mm=millimeter~; μm=micrometer~; nm=nanometer~; mi=mile~; yd=yard~;
    yds=yard~; ft=foot|feet; in=inch|inches; ha=hectare~; px=pixel~; pt=point~; pts=point~; nmi=nautical mile~;
    kg=kilogram~; kgs=kilogram~; g=gram~; mg=milligram~; μg=microgram~; ug=microgram~; mcg=microgram~; ng=nanogram~;
    lb=pound~; lbs=pound~; oz=ounce~; t=ton~; st=stone; IU=international unit~; mol=mole~; mmol=millimole~;
    L=liter~; l=liter~; ml=milliliter~; cl=centiliter~; dl=deciliter~; μl=microliter~; gal=gallon~; qt=quart~;
    tsp=teaspoon~; tbsp=tablespoon~; fl oz=fluid ounce~; cc=cubic centimeter~; doz=dozen; pcs=piece~;
    ns=nanosecond~; μs=microsecond~; ms=millisecond~; s=second~; sec=second~; secs=second~; min=minute~; mins=minute~;
    h=hour~; hr=hour~; hrs=hour~; d=day~; wk=week~; wks=week~; mo=month~; mos=month~; yr=year~; yrs=year~;
    mph=mile~ per hour; kph=kilometer~ per hour; kmh=kilometer~ per hour; kn=knot~; kt=knot~; kts=knot~;
    mpg=mile~ per gallon; rpm=revolution~ per minute; bpm=beat~ per minute; fps=frame~ per second;
    wpm=word~ per minute; dpi=dot~ per inch; ppi=pixel~ per inch; ppm=part~ per million; ppb=part~ per billion;
    gpm=gallon~ per minute; cfm=cubic foot per minute|cubic feet per minute;
    kB=kilobyte~; KB=kilobyte~; MB=megabyte~; GB=gigabyte~; TB=terabyte~; PB=petabyte~; KiB=kibibyte~; MiB=mebibyte~;
    GiB=gibibyte~; TiB=tebibyte~; Mb=megabit~; Gb=gigabit~; kbit=kilobit~; Mbit=megabit~; Gbit=gigabit~;
    bps=bit~ per second; kbps=kilobit~ per second; Mbps=megabit~ per second; Gbps=gigabit~ per second; MP=megapixel~;
    Hz=hertz; kHz=kilohertz; MHz=megahertz; GHz=gigahertz; THz=terahertz; dB=decibel~; dBA=decibel~;
    dBm=decibel milliwatt~; V=volt~; mV=millivolt~; kV=kilovolt~; A=amp~; mA=milliamp~; Ah=amp hour~;
    mAh=milliamp hour~; VA=volt amp~; kVA=kilovolt amp~; W=watt~; mW=milliwatt~; kW=kilowatt~; MW=megawatt~;
    GW=gigawatt~; Wh=watt hour~; kWh=kilowatt hour~; MWh=megawatt hour~; GWh=gigawatt hour~; TWh=terawatt hour~;
    Ω=ohm~; kΩ=kilohm~; MΩ=megohm~; μF=microfarad~; nF=nanofarad~; pF=picofarad~; hp=horsepower;
    J=joule~; kJ=kilojoule~; MJ=megajoule~; cal=calorie~; kcal=kilocalorie~; eV=electron volt~; N=newton~;
    kN=kilonewton~; Nm=newton meter~; Pa=pascal~; hPa=hectopascal~; kPa=kilopascal~; MPa=megapascal~; mbar=millibar~;
    atm=atmosphere~; psi=pound~ per square inch; mmHg=millimeter~ of mercury; inHg=inch of mercury|inches of mercury;
    lx=lux; lm=lumen~; ly=light year~; sqft=square foot|square feet; sqm=square meter~;
    cwt=hundredweight; ozs=ounce~; gals=gallon~; bbl=barrel~; bbls=barrel~; gns=guinea~; fr=franc~; frs=franc~;
    cts=cent~; vols=volume~"""
)
# Symbols of three letters or more are also typed in the wrong case ("KWH"), and so are a few of two.
_ANY_CASE = {symbol.lower(): name for symbol, name in UNITS.items() if len(symbol) > 2}
_ANY_CASE |= {symbol.lower(): UNITS[symbol] for symbol in ("km", "kg", "ml", "dl", "MB", "GB", "TB", "KB", "kW", "Hz")}
_ANY_CASE |= {symbol.lower(): UNITS[symbol] for symbol in ("dB", "lb", "oz", "ft", "hr", "°C", "°F", "μl")}

PERIODS = table(
    """second=second; minute=minute; hour=hour; day=day; night=night; week=week; month=month; year=year; mth=month;
    person=person; user=user; head=head; seat=seat; unit=unit; item=item; piece=piece; share=share; gallon=gallon;
    liter=liter; litre=litre; mile=mile; pound=pound; kilo=kilo; barrel=barrel; serving=serving; ea=item; y=year"""
)

# A unit, then after a comma its hundredth.
CURRENCIES = table(
    """$=dollar~,cent~; £=pound~,penny|pence; €=euro~,cent~; ¥=yen; ₹=rupee~,paisa|paise; ₩=won; ₽=ruble~; ₺=lira;
    ₪=shekel~; ₫=dong; ₱=peso~; ฿=baht; ₦=naira; ₴=hryvnia~; ₿=bitcoin; US$=US dollar~,cent~;
    A$=australian dollar~,cent~; AU$=australian dollar~,cent~; C$=canadian dollar~,cent~; CA$=canadian dollar~,cent~;
    NZ$=new zealand dollar~,cent~; HK$=hong kong dollar~,cent~; S$=singapore dollar~,cent~; R$=real|reais;
    USD=US dollar~,cent~; EUR=euro~,cent~; GBP=pound~,penny|pence; JPY=yen; INR=rupee~; CNY=yuan; RMB=yuan;
    CHF=swiss franc~; CAD=canadian dollar~,cent~; AUD=australian dollar~,cent~; NZD=new zealand dollar~,cent~;
    MXN=mexican peso~; SEK=swedish krona|swedish kronor; KRW=won; BTC=bitcoin; Rs=rupee~"""
)
SCALES = table(
    """k=thousand; m=million; mm=million; mn=million; mil=million; b=billion; bn=billion; t=trillion; tn=trillion;
    thousand=thousand; million=million; billion=billion; trillion=trillion; lakh=lakh; crore=crore"""
)


def unit(symbol: str) -> str | None:
    """The name of a symbol, which may be squared or cubed: "m²", "cm3", "sq ft"."""
    symbol = symbol.replace("º", "°").replace("° ", "°").replace(".", "")
    name = UNITS.get(symbol) or _ANY_CASE.get(symbol.lower())
    if name:
        return name
    if symbol[:3] in ("sq ", "cu "):
        shape, base = symbol[:2], symbol[3:]
    else:
        shape, base = {"²": "sq", "2": "sq", "³": "cu", "3": "cu"}.get(symbol[-1], ""), symbol[:-1]
    if base == "s" and shape == "sq":
        return "second~ squared"
    if not shape or base not in ("km", "m", "cm", "mm", "mi", "yd", "ft", "in"):
        return None
    return "|".join(f"{'square' if shape == 'sq' else 'cubic'} {form}" for form in UNITS[base].split("|"))


def inflected(name: str, single: bool, british: bool = False) -> str:
    form = name.split("|")[0 if single else -1].replace("~", "" if single else "s")
    return form.replace("meter", "metre").replace("liter", "litre") if british else form
