# The scenes of arithmetic.py: a question, its evidence and its answer, alike in every language.
# `a` and `b` are the operands, as a range's start, end and step. `c` is beside the point, `r` the result.
- rule: sum
  a: [40, 400, 1]
  b: [12, 90, 1]
  texts:
    en: ["What will the repair come to?", "Labour is quoted at €{a} and parts at €{b}. There are no other charges. Last year's inspection cost €{c}.", "The repair comes to €{r} altogether, of which €{b} is for parts."]
    de: ["Was kostet die Reparatur insgesamt?", "Für die Arbeit werden {a} € berechnet, für Teile {b} €. Weitere Kosten fallen nicht an. Die Inspektion im Vorjahr kostete {c} €.", "Zusammen sind es {r} €, davon {b} € für Teile."]
    es: ["¿Cuánto costará la reparación?", "La mano de obra son {a} € y las piezas, {b} €. No hay más cargos. La revisión del año pasado costó {c} €.", "La reparación suma {r} €, de los que {b} € son piezas."]
    fr: ["Combien coûtera la réparation ?", "La main-d'œuvre s'élève à {a} € et les pièces à {b} €, sans autres frais. Le contrôle de l'an dernier a coûté {c} €.", "Le total est de {r} €, dont {b} € de pièces."]
    fi: ["Paljonko korjaus maksaa?", "Työn hinta on {a} € ja osien {b} €. Muita kuluja ei ole. Viime vuoden tarkastus maksoi {c} €.", "Korjaus maksaa yhteensä {r} €, josta osien osuus on {b} €."]
    zh: ["维修一共要多少钱？", "工时费{a}欧元，零件费{b}欧元，没有其他费用。去年的检查花了{c}欧元。", "维修共需{r}欧元，其中零件费{b}欧元。"]
    hi: ["मरम्मत में कुल कितना खर्च होगा?", "मज़दूरी {a} यूरो है और पुर्ज़े {b} यूरो के हैं। और कोई शुल्क नहीं है। पिछले साल की जाँच में {c} यूरो लगे थे।", "कुल खर्च {r} यूरो होगा, जिसमें {b} यूरो पुर्ज़ों के हैं।"]
- rule: sum
  a: [30, 140, 1]
  b: [20, 120, 1]
  texts:
    en: ["How far did we ride over the weekend?", "Ride log\nFriday: {c} km\nSaturday: {a} km\nSunday: {b} km", "Saturday and Sunday add up to {r} km."]
    it: ["Quanto abbiamo pedalato nel fine settimana?", "Diario delle uscite\nvenerdì: {c} km\nsabato: {a} km\ndomenica: {b} km", "Fra sabato e domenica sono {r} km in tutto."]
    sv: ["Hur långt cyklade vi i helgen?", "Cykellogg\nfredag: {c} km\nlördag: {a} km\nsöndag: {b} km", "Lördag och söndag blev det sammanlagt {r} km."]
    cs: ["Kolik jsme ujeli o víkendu?", "Deník jízd\npátek: {c} km\nsobota: {a} km\nneděle: {b} km", "Za sobotu a neděli to dělá dohromady {r} km."]
    ca: ["Quant vam pedalar el cap de setmana?", "Registre de sortides\ndivendres: {c} km\ndissabte: {a} km\ndiumenge: {b} km", "Entre dissabte i diumenge sumen {r} km."]
    ar: ["كم قطعنا بالدراجة يومي السبت والأحد؟", "سجل الرحلات\nالجمعة: {c} كم\nالسبت: {a} كم\nالأحد: {b} كم", "مجموع السبت والأحد {r} كم."]
- rule: difference
  a: [500, 4000, 10]
  b: [60, 480, 5]
  texts:
    en: ["How much of the budget is left?", "The club's budget is €{a}. So far it has spent €{b}. Membership costs €{c} a year.", "After spending €{b}, the club has €{r} of its budget left."]
    de: ["Wie viel vom Budget ist übrig?", "Das Budget des Vereins beträgt {a} €. Ausgegeben wurden bisher {b} €. Der Jahresbeitrag liegt bei {c} €.", "Nach Ausgaben von {b} € bleiben noch {r} €."]
    it: ["Quanto resta del bilancio?", "Il bilancio del circolo è di {a} €. Finora sono stati spesi {b} €. La quota annuale è di {c} €.", "Tolti i {b} € già spesi, restano {r} €."]
    sv: ["Hur mycket är kvar av budgeten?", "Föreningens budget är {a} euro. Hittills har {b} euro använts. Årsavgiften är {c} euro.", "Det återstår {r} euro."]
    fa: ["چقدر از بودجه مانده است؟", "بودجهٔ باشگاه {a} یورو است. تاکنون {b} یورو خرج شده است. حق عضویت سالانه {c} یورو است.", "{r} یورو از بودجه باقی مانده است."]
    zh: ["预算还剩多少？", "俱乐部的预算为{a}欧元，目前已支出{b}欧元。年费为{c}欧元。", "扣除已花的{b}欧元，还剩{r}欧元。"]
- rule: difference
  a: [210, 600, 1]
  b: [90, 200, 1]
  texts:
    en: ["How did our electricity use change from May to June?", "month,kWh\nApril,{c}\nMay,{b}\nJune,{a}", "It rose by {r} kWh, from {b} kWh in May."]
    es: ["¿Cómo cambió el consumo de mayo a junio?", "mes;kWh\nabril;{c}\nmayo;{b}\njunio;{a}", "Subió {r} kWh respecto a mayo."]
    fr: ["Comment la consommation a-t-elle évolué de mai à juin ?", "mois;kWh\navril;{c}\nmai;{b}\njuin;{a}", "Elle a augmenté de {r} kWh par rapport aux {b} kWh de mai."]
    eu: ["Nola aldatu zen kontsumoa maiatzetik ekainera?", "hilabetea;kWh\napirila;{c}\nmaiatza;{b}\nekaina;{a}", "Ekainean maiatzean baino {r} kWh gehiago kontsumitu ziren."]
    cs: ["Jak se změnila spotřeba z května na červen?", "měsíc;kWh\nduben;{c}\nkvěten;{b}\nčerven;{a}", "Proti květnu vzrostla o {r} kWh."]
- rule: product
  a: [8, 60, 1]
  b: [5, 11, 1]
  texts:
    en: ["What do {b} sacks weigh?", "Each sack of feed weighs {a} kg. The shed has {c} shelves.", "Together, {b} sacks weigh {r} kg."]
    de: ["Was wiegen {b} Säcke?", "Ein Sack Futter wiegt {a} kg. Im Schuppen stehen {c} Regale.", "{b} Säcke wiegen zusammen {r} kg."]
    es: ["¿Cuánto pesan {b} sacos?", "Cada saco de pienso pesa {a} kg. El cobertizo tiene {c} estantes.", "Los {b} sacos pesan {r} kg."]
    fi: ["Paljonko {b} säkkiä painaa?", "Yksi rehusäkki painaa {a} kg. Vajassa on {c} hyllyä.", "{b} säkkiä painaa yhteensä {r} kg."]
    ar: ["كم تزن {b} أكياس؟", "يزن كيس العلف الواحد {a} كغ. وفي المخزن {c} رفوف.", "تزن الأكياس مجتمعةً {r} كغ."]
    zh: ["{b}袋有多重？", "每袋饲料重{a}公斤。棚里有{c}个货架。", "{b}袋共重{r}公斤。"]
- rule: discount
  a: [40, 400, 20]
  b: [10, 55, 5]
  texts:
    en: ["What is the sale price of the coat?", "The coat is listed at €{a}. This week coats are {b}% off and shoes {c}% off.", "With {b}% off, the coat costs €{r}."]
    fr: ["Quel est le prix soldé du manteau ?", "Le manteau est affiché à {a} €. Cette semaine, la remise est de {b} % sur les manteaux et de {c} % sur les chaussures.", "Après la remise de {b} %, il revient à {r} €."]
    ca: ["Quin és el preu rebaixat de l'abric?", "L'abric val {a} €. Aquesta setmana els abrics tenen un {b} % de descompte i les sabates, un {c} %.", "Amb el descompte, l'abric queda en {r} €."]
    hi: ["छूट के बाद कोट की कीमत क्या है?", "कोट की कीमत {a} यूरो है। इस हफ़्ते कोट पर {b}% और जूतों पर {c}% छूट है।", "{b}% छूट के बाद कोट {r} यूरो का पड़ेगा।"]
    sv: ["Vad kostar kappan på rean?", "Kappans ordinarie pris är {a} euro. I veckan är det {b} % rabatt på kappor och {c} % på skor.", "Med rabatten kostar den {r} euro."]
- rule: minutes later
  a: time
  b: [25, 150, 5]
  texts:
    en: ["When does the tour end?", "The guided tour starts at {a} and takes {b} minutes. The audio guide runs for {c} minutes.", "The guided tour ends at {r}."]
    de: ["Wann endet die Führung?", "Die Führung beginnt um {a} Uhr und dauert {b} Minuten. Der Audioguide läuft {c} Minuten.", "Die Führung ist um {r} Uhr zu Ende."]
    it: ["A che ora finisce la visita?", "La visita guidata comincia alle {a} e dura {b} minuti. L'audioguida dura {c} minuti.", "La visita guidata termina alle {r}."]
    cs: ["Kdy prohlídka končí?", "Začátek prohlídky: {a}. Trvá {b} minut. Audioprůvodce má {c} minut.", "Konec prohlídky vychází na {r}."]
    fa: ["بازدید چه ساعتی تمام می‌شود؟", "بازدید ساعت {a} شروع می‌شود و {b} دقیقه طول می‌کشد. راهنمای صوتی {c} دقیقه است.", "بازدید ساعت {r} تمام می‌شود."]
    zh: ["讲解几点结束？", "人工讲解{a}开始，时长{b}分钟。语音导览时长{c}分钟。", "人工讲解在{r}结束。"]
- rule: hours later
  a: time
  b: [1, 6, 1]
  texts:
    en: ["What time is the maintenance for me?", "Maintenance starts at {a} UTC. Your account's time zone is UTC+{b}. Servers affected: {c}.", "For you it starts at {r} local time."]
    es: ["¿A qué hora es el mantenimiento para mí?", "El mantenimiento empieza a las {a} UTC. La zona horaria de tu cuenta es UTC+{b}. Servidores afectados: {c}.", "En tu zona empieza a las {r}."]
    fi: ["Mihin aikaan huolto alkaa minun aikaani?", "Huolto alkaa klo {a} UTC. Tilisi aikavyöhyke on UTC+{b}. Huollettavia palvelimia: {c}.", "Sinun aikaasi huolto alkaa klo {r}."]
    ar: ["متى تبدأ الصيانة بتوقيتي؟", "تبدأ الصيانة الساعة {a} بتوقيت UTC. المنطقة الزمنية لحسابك هي UTC+{b}. عدد الخوادم المتأثرة: {c}.", "تبدأ الساعة {r} بتوقيتك المحلي."]
    de: ["Wann beginnt die Wartung bei mir?", "Die Wartung beginnt um {a} UTC. Ihr Konto steht auf UTC+{b}. Betroffene Server: {c}.", "Nach Ihrer Ortszeit beginnt sie um {r} Uhr."]
- rule: hours earlier
  a: time
  b: [2, 5, 1]
  texts:
    en: ["By when must I check in?", "The ship sails at {a}. Check-in closes {b} hours before it sails. Your cabin is on deck {c}.", "You need to check in by {r}."]
    fr: ["Jusqu'à quelle heure puis-je m'enregistrer ?", "Le navire part à {a}. L'enregistrement ferme {b} heures avant le départ. Votre cabine est au pont {c}.", "Vous devez vous enregistrer au plus tard à {r}."]
    sv: ["När måste jag senast checka in?", "Fartyget avgår kl. {a}. Incheckningen stänger {b} timmar före avgång. Din hytt ligger på däck {c}.", "Du måste checka in senast kl. {r}."]
    ca: ["Fins a quina hora puc facturar?", "El vaixell surt a les {a}. La facturació tanca {b} hores abans. La teva cabina és a la coberta {c}.", "Has de facturar com a molt tard a les {r}."]
    zh: ["最晚几点办登船手续？", "邮轮{a}起航，起航前{b}小时停止办理手续。您的舱房在{c}层甲板。", "您最晚要在{r}办好手续。"]
- rule: days later
  a: date
  b: [7, 31, 1]
  texts:
    en: ["When is the invoice due?", "Invoice date: {a}. Payment is due {b} days after that date. Items billed: {c}.", "Payment is due on {r}."]
    de: ["Wann ist die Rechnung fällig?", "Rechnungsdatum: {a}. Die Zahlung ist {b} Tage danach fällig. Positionen: {c}.", "Die Rechnung ist am {r} fällig."]
    es: ["¿Cuándo vence la factura?", "Fecha de la factura: {a}. El pago vence {b} días después. Artículos facturados: {c}.", "Vence el {r}."]
    it: ["Quando scade la fattura?", "Data della fattura: {a}. Il pagamento scade {b} giorni dopo. Voci fatturate: {c}.", "La scadenza è il giorno {r}."]
    hi: ["बिल का भुगतान कब तक करना है?", "बिल की तारीख: {a}। भुगतान इसके {b} दिन बाद देय है। कुल मदें: {c}।", "भुगतान {r} को देय है।"]
    zh: ["账单哪天到期？", "开票日期：{a}。付款期限为开票后{b}天。计费项目数：{c}。", "账单于{r}到期。"]
