# The words of json_records.py. A `flag` phrase has <true|false|null>, and must fit every thing.
names: [Alvera, Brindle, Calloway, Dunmere, Elvaro, Fenwick, Galdra, Hollin, Ivara, Juniper, Kestrel,
  Lumera, Marlo, Norvik, Orlena, Pellam, Quillon, Rovena, Solvane, Tamaris, Ulmar, Veridia, Wrenna, Zelko]
towns: [Aldport, Belmara, Corvale, Drenholm, Estrel, Farrow, Granvik, Halmora, Irsk, Lorvento, Merrin, Tolmar]
people: [Aiko, Amir, Bruno, Chen, Dalia, Emil, Farah, Greta, Ilse, Jonas, Kiran, Lucia, Mateo, Nadia, Oskar, Priya]
flags:
  venue: [wifi, parking, delivery, catering, live_music, air_conditioning, wheelchair_access, childcare]
  device: [nfc, bluetooth, gps, wireless_charging, voice_control]
  order: [gift_wrap, insurance, tracking, express_shipping]
languages:
  en:
    space: " "
    question: [Describe this record., Write a short overview from the data., "What does the listing say?"]
    flag:
      - "{thing} <is available|is not available|is not specified>."
      - "It <offers|doesn't offer|doesn't say whether it offers> {thing}."
      - "The record <confirms|rules out|leaves open> {thing}."
      - "<There is|There is no|It isn't stated whether there is> {thing}."
      - "According to the data, it <comes with|lacks|has no entry for> {thing}."
      - "Note that {thing} <is provided|isn't provided|is unconfirmed>."
    things: {wifi: Wi-Fi, parking: parking, delivery: delivery, catering: catering, live_music: live music,
      air_conditioning: air conditioning, wheelchair_access: wheelchair access, childcare: childcare,
      nfc: NFC, bluetooth: Bluetooth, gps: GPS, wireless_charging: wireless charging, voice_control: voice control,
      gift_wrap: gift wrapping, insurance: insurance, tracking: parcel tracking, express_shipping: express shipping}
    venue: ["{name} is located in {city}.", "You will find {name} in {city}.", "Here is an overview of {name}, in {city}."]
    seats: ["It seats {n}.", "There is room for {n} seated guests.", "The place has {n} seats."]
    hours: ["On {day}s it is open from {start} to {end}.", "{day} hours are {start} to {end}.",
      "Doors open at {start} and close at {end} on {day}."]
    day: ["It is {state} on {day}s.", "On {day} you will find it {state}."]
    open: [open, closed]
    review: ["{name} gave it a star rating of {n}.", "The review by {name} has a score of {n}.", "{name} rated it {n}."]
    device: ["Here are the details of the {name}.", "This listing is for the {name}."]
    weight: ["It weighs {n} g.", "Its weight is {n} grams."]
    battery: ["The battery lasts {n} hours.", "A charge is good for {n} hours."]
    price: ["The {name} version costs €{n}.", "For the {name} you pay {n} euros."]
    order: ["{customer} placed order {number} with {name}.", "This is {customer}'s order from {name}, number {number}."]
    state: ["The order has been {state}.", "It is marked as {state}."]
    states: {delivered: delivered, cancelled: cancelled, on_hold: put on hold}
    quantity: ["It lists {n} {name}.", "The order is for {n} {name}, among other things."]
    goods: {candle: candles, towel: towels, notebook: notebooks, mug: mugs, pillow: pillows, plate: plates}
  de:
    space: " "
    question: [Beschreibe diesen Datensatz., "Was steht im Eintrag?"]
    flag:
      - "{thing} <ist verfügbar|ist nicht verfügbar|ist nicht angegeben>."
      - "{thing} <wird angeboten|wird nicht angeboten|bleibt im Eintrag offen>."
      - "<Es gibt|Verzichten muss man auf|Es fehlt eine Angabe zu> {thing}."
    things: {wifi: WLAN, parking: Parkraum, delivery: Lieferservice, catering: Catering, live_music: Livemusik,
      air_conditioning: Klimatisierung, wheelchair_access: Rollstuhlzugang, childcare: Kinderbetreuung,
      nfc: NFC, bluetooth: Bluetooth, gps: GPS, wireless_charging: Induktionsladen, voice_control: Sprachsteuerung,
      gift_wrap: Geschenkverpackung, insurance: Versicherungsschutz, tracking: Sendungsverfolgung, express_shipping: Expressversand}
    venue: ["{name} liegt in {city}.", "Das Lokal {name} befindet sich in {city}."]
    seats: ["Es hat {n} Sitzplätze.", "{n} Gäste finden einen Sitzplatz."]
    hours: ["Am {day} ist von {start} bis {end} Uhr geöffnet.", "Jeden {day} öffnet es um {start} und schließt um {end} Uhr."]
    day: ["Am {day} ist {state}.", "Jeden {day} hat es {state}."]
    open: [geöffnet, geschlossen]
    review: ["{name} hat die Sternewertung {n} vergeben.", "Die Bewertung von {name} liegt bei {n}."]
    device: ["Hier die Daten zum {name}.", "Der Eintrag beschreibt das Modell {name}."]
    weight: ["Das Gerät wiegt {n} g.", "Das Gewicht beträgt {n} Gramm."]
    battery: ["Der Akku hält {n} Stunden.", "Eine Ladung reicht für {n} Stunden."]
    price: ["Die Version {name} kostet {n} Euro.", "Für die Ausführung {name} zahlt man {n} €."]
    order: ["{customer} hat bei {name} die Bestellung {number} aufgegeben."]
    state: ["Die Bestellung wurde {state}.", "Laut Status wurde sie {state}."]
    states: {delivered: zugestellt, cancelled: storniert, on_hold: zurückgestellt}
    quantity: ["Sie enthält {n} {name}.", "Aufgeführt sind {n} {name}."]
    goods: {candle: Kerzen, towel: Handtücher, notebook: Notizbücher, mug: Becher, pillow: Kissen, plate: Teller}
  es:
    space: " "
    question: [Describe este registro., "¿Qué dice la ficha?"]
    flag:
      - "<Cuenta con|No cuenta con|No consta si cuenta con> {thing}."
      - "Según los datos, <ofrece|no ofrece|no se sabe si ofrece> {thing}."
      - "<Dispone de|Carece de|No se indica si dispone de> {thing}."
    things: {wifi: wifi, parking: aparcamiento, delivery: reparto a domicilio, catering: catering, live_music: música en directo,
      air_conditioning: aire acondicionado, wheelchair_access: acceso para sillas de ruedas, childcare: guardería,
      nfc: NFC, bluetooth: Bluetooth, gps: GPS, wireless_charging: carga inalámbrica, voice_control: control por voz,
      gift_wrap: envoltorio de regalo, insurance: seguro, tracking: seguimiento, express_shipping: envío urgente}
    venue: ["{name} está en {city}.", "El local {name} se encuentra en {city}."]
    seats: ["Tiene {n} asientos.", "Caben {n} personas sentadas."]
    hours: ["El {day} abre de {start} a {end}.", "El horario del {day} va de las {start} a las {end}."]
    day: ["El {day} está {state}.", "Cada {day} lo encontrarás {state}."]
    open: [abierto, cerrado]
    review: ["{name} le puso un {n}.", "La reseña de {name} le da una puntuación de {n}."]
    device: ["Estos son los datos del {name}.", "La ficha corresponde al {name}."]
    weight: ["Pesa {n} g.", "Su peso es de {n} gramos."]
    battery: ["La batería dura {n} horas.", "Tiene {n} horas de autonomía."]
    price: ["La versión {name} cuesta {n} euros.", "El {name} sale por {n} €."]
    order: ["{customer} hizo el pedido {number} en {name}."]
    state: ["El pedido está {state}.", "Figura como {state}."]
    states: {delivered: entregado, cancelled: cancelado, on_hold: retenido}
    quantity: ["Incluye {n} {name}.", "Se pidieron {n} {name}."]
    goods: {candle: velas, towel: toallas, notebook: cuadernos, mug: tazas, pillow: almohadas, plate: platos}
  fr:
    space: " "
    question: [Décris cette fiche., "Que disent ces données ?"]
    flag:
      - "{thing} <est disponible|n'est pas disponible|ne fait l'objet d'aucune précision>."
      - "L'offre <comprend|ne comprend pas|ne précise pas si elle comprend> {thing}."
      - "La fiche <confirme|exclut|ne dit rien sur> {thing}."
    things: {wifi: le wifi, parking: le stationnement, delivery: la livraison, catering: le service traiteur, live_music: la musique live,
      air_conditioning: la climatisation, wheelchair_access: l'accès en fauteuil roulant, childcare: la garde d'enfants,
      nfc: le NFC, bluetooth: le Bluetooth, gps: le GPS, wireless_charging: la recharge sans fil, voice_control: la commande vocale,
      gift_wrap: l'emballage cadeau, insurance: l'assurance, tracking: le suivi du colis, express_shipping: l'envoi express}
    venue: ["{name} se trouve à {city}.", "L'établissement {name} est situé à {city}."]
    seats: ["Il compte {n} places assises.", "On peut y asseoir {n} personnes."]
    hours: ["Le {day}, il ouvre de {start} à {end}.", "Les horaires du {day} vont de {start} à {end}."]
    day: ["Il est {state} le {day}.", "Le {day}, c'est {state}."]
    open: [ouvert, fermé]
    review: ["{name} lui a donné la note de {n}.", "L'avis signé {name} lui attribue un {n}."]
    device: ["Voici les caractéristiques du modèle {name}.", "La fiche porte sur le modèle {name}."]
    weight: ["Il pèse {n} g.", "Son poids est de {n} grammes."]
    battery: ["La batterie tient {n} heures.", "L'autonomie est de {n} heures."]
    price: ["La version {name} coûte {n} euros.", "Comptez {n} € pour le {name}."]
    order: ["{customer} a passé la commande {number} chez {name}."]
    state: ["La commande a été {state}.", "Elle apparaît comme {state}."]
    states: {delivered: livrée, cancelled: annulée, on_hold: mise en attente}
    quantity: ["La commande comprend {n} {name}.", "On y trouve {n} {name}."]
    goods: {candle: bougies, towel: serviettes, notebook: carnets, mug: tasses, pillow: oreillers, plate: assiettes}
  it:
    space: " "
    question: [Descrivi questa scheda., "Che cosa dicono i dati?"]
    flag:
      - "{thing} <è disponibile|non è disponibile|resta da verificare>."
      - "L'offerta <comprende|non comprende|non precisa se comprenda> {thing}."
      - "La scheda <conferma|esclude|non precisa se ci sia> {thing}."
    things: {wifi: il wifi, parking: il parcheggio, delivery: la consegna a domicilio, catering: il catering, live_music: la musica dal vivo,
      air_conditioning: l'aria condizionata, wheelchair_access: l'accesso in sedia a rotelle, childcare: la custodia dei bambini,
      nfc: l'NFC, bluetooth: il Bluetooth, gps: il GPS, wireless_charging: la ricarica senza fili, voice_control: il controllo vocale,
      gift_wrap: la confezione regalo, insurance: l'assicurazione, tracking: il tracciamento, express_shipping: la spedizione rapida}
    venue: ["{name} si trova a {city}.", "Il locale {name} ha sede a {city}."]
    seats: ["Ha {n} posti a sedere.", "Possono sedersi {n} persone."]
    hours: ["Di {day} apre dalle {start} alle {end}.", "Ogni {day} l'orario va dalle {start} alle {end}."]
    day: ["Di {day} è {state}.", "Ogni {day} lo trovi {state}."]
    open: [aperto, chiuso]
    review: ["{name} gli ha dato un {n}.", "La recensione di {name} assegna un punteggio di {n}."]
    device: ["Ecco i dati del modello {name}.", "La scheda riguarda il modello {name}."]
    weight: ["Pesa {n} g.", "Il peso è di {n} grammi."]
    battery: ["La batteria dura {n} ore.", "L'autonomia è di {n} ore."]
    price: ["La versione {name} costa {n} euro.", "Per il {name} servono {n} €."]
    order: ["{customer} ha effettuato l'ordine {number} presso {name}."]
    state: ["L'ordine è stato {state}.", "Risulta {state}."]
    states: {delivered: consegnato, cancelled: annullato, on_hold: sospeso}
    quantity: ["Comprende {n} {name}.", "Nell'ordine ci sono {n} {name}."]
    goods: {candle: candele, towel: asciugamani, notebook: quaderni, mug: tazze, pillow: cuscini, plate: piatti}
  sv:
    space: " "
    question: [Beskriv den här posten., "Vad står det i uppgifterna?"]
    flag:
      - "{thing} <finns|saknas|finns det ingen uppgift om>."
      - "{thing} <erbjuds|erbjuds inte|anges inte>."
      - "Uppgifterna <bekräftar|utesluter|säger inget om> {thing}."
    things: {wifi: wifi, parking: parkering, delivery: hemleverans, catering: catering, live_music: livemusik,
      air_conditioning: luftkonditionering, wheelchair_access: rullstolsanpassning, childcare: barnpassning,
      nfc: NFC, bluetooth: Bluetooth, gps: GPS, wireless_charging: trådlös laddning, voice_control: röststyrning,
      gift_wrap: presentinslagning, insurance: försäkring, tracking: paketspårning, express_shipping: expressfrakt}
    venue: ["{name} ligger i {city}.", "Du hittar {name} i {city}."]
    seats: ["Stället har {n} sittplatser.", "Det ryms {n} sittande gäster."]
    hours: ["På {day}ar är det öppet från {start} till {end}.", "Varje {day} öppnar det {start} och stänger {end}."]
    day: ["På {day}ar är det {state}.", "Det håller {state} varje {day}."]
    open: [öppet, stängt]
    review: ["{name} gav betyget {n}.", "Omdömet från {name} landar på {n}."]
    device: ["Här är uppgifterna om {name}.", "Posten gäller modellen {name}."]
    weight: ["Den väger {n} g.", "Vikten är {n} gram."]
    battery: ["Batteriet räcker i {n} timmar.", "Batteritiden är {n} timmar."]
    price: ["Versionen {name} kostar {n} euro.", "För {name} betalar man {n} €."]
    order: ["{customer} lade order {number} hos {name}."]
    state: ["Ordern är {state}.", "Den står som {state}."]
    states: {delivered: levererad, cancelled: avbeställd, on_hold: pausad}
    quantity: ["Ordern innehåller {n} {name}.", "Beställningen gäller bland annat {n} {name}."]
    goods: {candle: ljus, towel: handdukar, notebook: anteckningsböcker, mug: muggar, pillow: kuddar, plate: tallrikar}
  zh:
    space: ""
    question: [请描述这条记录。, 根据数据写一段简介。]
    flag:
      - "<提供|不提供|未说明是否提供>{thing}。"
      - "从数据看，<有|没有|不清楚有没有>{thing}。"
      - "{thing}<可用|不可用|情况不详>。"
    things: {wifi: 无线网络, parking: 停车位, delivery: 外送服务, catering: 宴会承办服务, live_music: 现场音乐,
      air_conditioning: 空调, wheelchair_access: 轮椅通道, childcare: 儿童看护,
      nfc: NFC, bluetooth: 蓝牙, gps: GPS, wireless_charging: 无线充电, voice_control: 语音控制,
      gift_wrap: 礼品包装, insurance: 保险, tracking: 物流跟踪, express_shipping: 加急配送}
    venue: ["{name}位于{city}。", "{name}是{city}的一家店。"]
    seats: ["店内有{n}个座位。", "可供{n}人就座。"]
    hours: ["{day}的营业时间是{start}至{end}。", "{day}{start}开门，{end}打烊。"]
    day: ["{day}{state}。", "每逢{day}都{state}。"]
    open: [营业, 休息]
    review: ["{name}给了{n}颗星。", "{name}的评分是{n}星。"]
    device: ["以下是{name}的参数。", "这条记录介绍的是{name}。"]
    weight: ["重量为{n}克。", "机身重{n}克。"]
    battery: ["电池可用{n}小时。", "续航时间为{n}小时。"]
    price: ["{name}版售价{n}欧元。", "购买{name}版需要{n}欧元。"]
    order: ["{customer}在{name}下了{number}号订单。"]
    state: ["订单已{state}。", "状态显示为已{state}。"]
    states: {delivered: 送达, cancelled: 取消, on_hold: 暂停}
    quantity: ["订单里有{n}{name}。", "其中订了{n}{name}。"]
    goods: {candle: 支蜡烛, towel: 条毛巾, notebook: 个笔记本, mug: 个马克杯, pillow: 个枕头, plate: 个盘子}
