# Model-written templates for roles.py. A line has five parts:
#   what {a} and {b} are | context | a question that {a} answers | an answer about {a} | one about {b}
# " / " is a line break. Add lines at the end of their list: every fifth is held out.
en:
  words: ["Yes", "No", ".", "Is that right?", "Can you tell me more?"]
  person: [Amara, Bruno, Celia, Dmitri, Elif, Farid, Greta, Hugo, Imani, Jonas, Keiko, Liam, Mira, Nils, Odile, Pavel, Rosa, Tariq, Una, Wendell, Ms Okafor, Mr Lindqvist, Dr Baptiste, Nadia Ferrow, Owen Tarrant, Priya Nandan, Caleb Whitlow, Ines Varga]
  town: [Ashcombe, Brindley, Carrow, Dunmere, Eskdale, Farnholt, Glenrock, Halloway, Kestrel Bay, Lowick, Port Aldren, Tarnby, Lyon, Porto, Gdansk, Osaka, Denver, Accra]
  thing: [copper, timber, wool, barley, salt, glass, rubber, olive oil, paper, cotton, tea, steel, fish, coal]
  swap:
  - "person | {a} lent {b} the deposit for the flat. | Who provided the money? | The money for the deposit came from {a}. | {b} borrowed the deposit."
  - "person | {b} was hired by {a} after a short trial. | Who did the hiring? | {a} took on a new employee. | The job went to {b}."
  - "person | In the final, {b} lost to {a} in three sets. | Who won the final? | {a} won the final. | The runner-up was {b}."
  - "person | {a} is suing {b} over an unpaid invoice. | Who brought the case? | The claimant is {a}. | {b} is being taken to court."
  - "person | {b} learnt the cello from {a}. | Who was the teacher? | {a} gave the cello lessons. | The pupil was {b}."
  - "person | {b} sold the van to {a} last spring. | Who owns the van now? | The van was bought by {a}. | {b} used to own the van."
  - "person | {a} has replaced {b} as treasurer. | Who is the treasurer? | The treasurer is now {a}. | {b} is the former treasurer."
  - "person | {b} reports to {a}, who runs the department. | Who is the manager? | {a} heads the department. | {b} is the more junior of the two."
  - "person | The words are by {a}. {b} set them to music. | Who wrote the lyrics? | {a} wrote the lyrics. | The composer is {b}."
  - "person | {b} illustrated the book, which {a} had written ten years before. | Who is the author? | The book's author is {a}. | The pictures are by {b}."
  - "person | {b} owes {a} three months' rent. | Who is owed rent? | {a} is still waiting to be paid. | {b} is behind with the rent."
  - "person | A cross from {b} was headed in by {a}. | Who scored? | The goal was scored by {a}. | {b} provided the assist."
  - "person | {a} pulled {b} out of the river. | Who was the rescuer? | {a} carried out the rescue. | {b} had to be saved from the water."
  - "person | {b} inherited the farm from {a}. | Who left the farm to an heir? | The farm first belonged to {a}. | The farm passed to {b}."
  - "person | The patch was written by {b} and reviewed by {a}. | Who reviewed the patch? | {a} did the review. | {b} wrote the patch."
  - "person | {a} accused {b} of leaking the memo. | Who made the accusation? | The allegation came from {a}. | {b} is said to have leaked the memo."
  - "person | {b} drove, while {a} read the map. | Who navigated? | {a} did the navigating. | {b} was at the wheel."
  - "person | {a} finished the race four seconds ahead of {b}. | Who was faster? | {a} was the faster runner. | {b} crossed the line later."
  - "person | From: {a} / To: {b} / Please find the signed lease attached. | Who sent the lease? | {a} sent the lease. | The lease was sent to {b}."
  - "person | Reporter: {b} / Assignee: {a} / Status: open | Who has to fix it? | The ticket is assigned to {a}. | {b} raised the ticket."
  - "person | {b} directed the film. Its leading role was played by {a}. | Who stars in the film? | The film stars {a}. | It is a film made by {b}."
  - "person | The element was predicted by {b}, but it was {a} who first isolated it. | Who isolated it? | {a} was the first to isolate the element. | Its existence was foreseen by {b}."
  - "person | {a} interviewed {b} for the evening news. | Who asked the questions? | The interviewer was {a}. | {b} gave an interview."
  - "person | {b} apologised to {a} for the delay. | Who got an apology? | {a} received an apology. | {b} said sorry."
  - "person | {a} founded the school, and left it to {b} to build the library. | Who founded the school? | The school was started by {a}. | {b} added the library."
  - "person | {b} stayed at home with a cold, so {a} gave the talk. | Who spoke? | The talk was given by {a}. | {b} was ill."
  - "person | Unlike {b}, {a} has a driving licence. | Who may drive? | {a} is licensed to drive. | {b} has no licence."
  - "person | The landlord, {b}, gave notice to the tenant, {a}. | Who has to move out? | {a} must leave. | The property is let by {b}."
  - "person | {b} nominated {a} for the prize. | Who might win the prize? | {a} is up for the prize. | The nomination was made by {b}."
  - "person | {a} operated on the knee. {b} gave the anaesthetic. | Who was the surgeon? | The surgeon was {a}. | The anaesthetist was {b}."
  - "person | {b} is three years younger than {a}. | Who is older? | {a} is the elder. | {b} was born later."
  - "person | The letter, addressed to {b}, bears the signature of {a}. | Who wrote the letter? | {a} wrote the letter. | The letter was meant for {b}."
  - "person | {a} translated the poems of {b} into Dutch. | Who is the translator? | The Dutch version is by {a}. | {b} is the poet."
  - "person | {b} will cover the shift while {a} is on leave. | Who is away? | {a} is taking time off. | {b} is standing in."
  - "person | The bill was vetoed by {b}, though {a} had campaigned for it for years. | Who supported the bill? | {a} backed the bill. | {b} blocked the bill."
  - "firm | {b} has been taken over by {a}. | Which firm is the buyer? | {a} made the acquisition. | {b} was bought."
  - "firm | {a} supplies batteries to {b}. | Who makes the batteries? | The supplier is {a}. | {b} is the customer."
  - "firm | {b} is a subsidiary of {a}. | Which is the parent company? | The parent company is {a}. | {b} is owned by the other firm."
  - "firm | Shares in {a} climbed on the news, while {b} slid. | Whose shares rose? | {a} gained on the stock market. | The share price of {b} fell."
  - "firm | The court ordered {b} to pay damages to {a}. | Who won the case? | {a} will be compensated. | {b} has to pay."
  - "firm | {a} won the contract, for which {b} had also bid. | Who got the contract? | The contract went to {a}. | The bid from {b} failed."
  - "firm | The phone is designed by {b} and assembled by {a}. | Who builds the phone? | {a} puts the phone together. | The design comes from {b}."
  - "firm | She left {b} in May to join {a}. | Where does she work? | She now works for {a}. | Her previous employer was {b}."
  - "firm | {b} shall indemnify {a} against all claims. {a} shall give notice of any claim. | Who must give notice? | Notice of a claim must come from {a}. | {b} bears the cost of claims."
  - "firm | {a} has overtaken {b} as the largest insurer. | Which insurer is the largest? | {a} is now the market leader. | {b} has lost first place."
  - "firm | {b} made a loss last year. {a} returned to profit. | Which firm was profitable? | {a} made money last year. | {b} was in the red."
  - "firm | The accounts of {b} are audited by {a}. | Who is the auditor? | {a} checks the books. | {b} is the firm being audited."
  - "firm | We cancelled our plan with {b} and signed up with {a}. | Who is the provider now? | The new provider is {a}. | They have left {b}."
  - "firm | {a} licenses the patent to {b} for a yearly fee. | Who holds the patent? | The patent belongs to {a}. | {b} pays to use the patent."
  - "town | The night train leaves {b} at ten and reaches {a} at dawn. | Where does the train go? | The train's destination is {a}. | It sets off from {b}."
  - "town | Born in {a}, the painter spent her last years in {b}. | Where was she born? | She came from {a}. | She ended her life in {b}."
  - "town | The head office moved to {a} from {b}. | Where is the head office? | The firm is now based in {a}. | It used to be based in {b}."
  - "town | {a} lies twelve miles north of {b}. | Which is further north? | {a} is the more northerly town. | {b} is to the south."
  - "town | Floods closed the schools in {a}. Those in {b} stayed open. | Where were schools shut? | Schools were shut in {a}. | Lessons went on in {b}."
  - "town | {b} were beaten 3-1 by {a}. | Who won? | {a} won the match. | {b} scored only once."
  - "town | The series is set in {b} but was shot in {a}. | Where was it filmed? | Filming took place in {a}. | The story takes place in {b}."
  - "town | The parcel was posted in {b}, and is now at the depot in {a}. | Where is my parcel? | Your parcel is in {a}. | It was sent from {b}."
  - "town | {a} has twice as many inhabitants as {b}. | Which town is bigger? | {a} is the larger town. | Fewer people live in {b}."
  - "town | The river rises near {b} and meets the sea at {a}. | Where is the river's mouth? | Its mouth is at {a}. | Its source is close to {b}."
  - "town | Because of fog at {b}, the flight was diverted to {a}. | Where did the plane land? | The plane landed at {a}. | It was foggy at {b}."
  - "town | The treaty was negotiated in {b}. The signing took place in {a} a month later. | Where was it signed? | It was signed in {a}. | The talks were held in {b}."
  - "town | Our factory is in {a}, and our only showroom in {b}. | Where are the goods made? | Production is in {a}. | You can view the range in {b}."
  - "town | Backups are copied from the server in {b} to the one in {a}. | Where are the copies kept? | The copies end up in {a}. | The originals are in {b}."
  - "thing | The island exports {a} and imports most of its {b}. | What does the island sell abroad? | It sells {a} abroad. | It buys in {b}."
  - "thing | The price of {b} fell last month, whereas {a} became dearer. | What got more expensive? | The cost of {a} went up. | There was a drop in the price of {b}."
  - "thing | The town grew rich on {b}, but today it lives from {a}. | What is its main trade now? | Its economy now rests on {a}. | Its early wealth came from {b}."
  - "thing | The ship unloaded {b} and took on {a}. | What did the ship leave with? | It sailed with {a} on board. | It delivered {b}."
  - "thing | There is a duty on {a}, but {b} is exempt. | What is taxed? | Duty is charged on {a}. | No duty is due on {b}."
  - "thing | We have run out of {a}. There is plenty of {b} in stock. | What is sold out? | There is no {a} left. | You can still order {b}."
  - "number | The hotel has {a} rooms and employs {b} people. | How many rooms are there? | There are {a} rooms. | Its staff numbers {b}."
  - "number | {b} people were injured and {a} homes destroyed. | How many homes were lost? | {a} houses were lost. | The injured numbered {b}."
  - "number | The motion got {a} votes in favour, with {b} against. | How many voted for it? | {a} members supported the motion. | {b} members opposed it."
  - "number | Adults pay ${b}, and students ${a}. | What does a student pay, in dollars? | A student ticket is ${a}. | The adult price is ${b}."
  - "number | The tower is {a} m high and {b} m wide at its base. | How many metres tall is it? | It stands {a} metres tall. | Its base measures {b} metres across."
  - "number | Membership went from {b} to {a} in a year. | How many members are there now? | The club now has {a} members. | A year ago it had {b} members."
  - "number | Tests: {b} passed, {a} failed. | How many tests failed? | There were {a} failures. | {b} tests succeeded."
  - "number | The sofa costs {b} euros, and delivery another {a}. | How many euros is delivery? | Delivery is {a} euros. | The sofa itself is {b} euros."
  - "number | Take {a} mg in the morning and {b} mg at bedtime. | How many mg in the morning? | The morning dose is {a} mg. | At night you take {b} mg."
  - "number | Use {b} g of butter for the pastry and {a} g for the filling. | How many grams go in the filling? | The filling needs {a} g of butter. | The pastry takes {b} g."
  - "number | Download speed reaches {a} Mbit/s. Uploads are limited to {b}. | How fast are downloads? | You can download at up to {a} Mbit/s. | The upload limit is {b} Mbit/s."
  - "number | Bus {b} serves the hospital. For the airport, take the {a}. | Which bus goes to the airport? | The number {a} goes to the airport. | Take bus {b} to get to the hospital."
  - "number | The trial gave the drug to {a} patients, and a placebo to {b}. | How many got the drug? | {a} patients were treated with the drug. | The placebo group had {b} people."
  - "number | The north plant shipped {b} units, and the south plant {a}. | How many did the south plant ship? | {a} units left the south plant. | The north plant's figure was {b}."
  - "number | Returns are accepted for {a} days. The warranty lasts {b} days. | How many days do I have to return it? | You can send it back within {a} days. | It is guaranteed for {b} days."
  - "number | Analysts expected {b} new stores. The chain opened {a}. | How many stores opened? | {a} stores were opened. | The forecast was {b} stores."
  - "number | Weekdays: {b} visitors on average / Weekends: {a} visitors on average | How many come at weekends? | About {a} people come at the weekend. | A weekday brings about {b}."
  - "number | The book runs to {a} pages, and has {b} photographs. | How many pages has it? | It is {a} pages long. | There are {b} photos in it."
  - "amount | Revenue was ${a} for the quarter, and costs came to ${b}. | What was the revenue? | The firm took in about ${a}. | It spent roughly ${b}."
  - "amount | The census counted {a} residents and {b} cars. | How many people live there? | Some {a} people live there. | There are around {b} cars."
  - "amount | The app was downloaded {b} times in June and {a} times in July. | How many downloads were there in July? | July saw about {a} downloads. | There were close to {b} downloads in June."
  - "amount | The appeal raised £{a}. Its target was £{b}. | How much was raised? | Donors gave around £{a}. | The aim was about £{b}."
  - "amount | The odometer showed {b} km at the last service, and shows {a} km today. | What does it show now? | It now reads roughly {a} km. | At the service it read about {b} km."
  - "share | {a}% of those asked preferred the train, and {b}% the coach. | What percentage chose the train? | About {a}% favoured rail. | Roughly {b}% would rather go by coach."
  - "share | Exports grew by {b}%, and imports by {a}%. | By what percentage did imports grow? | Imports were up about {a}%. | Exports rose some {b}%."
  - "share | The alloy is {a}% nickel and {b}% chromium by weight. | What percentage is nickel? | Nickel makes up around {a}%. | It holds about {b}% chromium."
  - "year | The chapel was restored in {a}. The bridge was widened in {b}. | When was the chapel restored? | The chapel's restoration dates from {a}. | Work on the bridge was done in {b}."
  - "year | She won the national title in {b}, and the one in doubles in {a}. | When did she win in doubles? | Her doubles title came in {a}. | She became national champion in {b}."
  - "year | The mill burnt down in {a}, and the harbour silted up in {b}. | When was the fire? | Fire destroyed the mill in {a}. | The harbour became unusable in {b}."
  - "year | Norway joined the scheme in {b}. Chile did so in {a}. | When did Chile join? | Chile became a member in {a}. | Norway has taken part since {b}."
  - "year | His novel came out in {a}, and his only play in {b}. | When was the novel published? | The novel appeared in {a}. | The play dates from {b}."
  - "day | Recycling is collected on {a}, and garden waste on {b}. | When does the recycling go out? | Put the recycling out on {a}. | Garden waste is picked up on {b}."
  - "day | The museum is shut on {b}, and stays open late on {a}. | When is the late opening? | You can visit in the evening on {a}. | It does not open on {b}."
  - "day | Rain is expected on {a}. {b} should be dry and sunny. | When will it rain? | {a} looks wet. | The sun should be out on {b}."
  - "day | We fly out on {b} and come home on {a}. | When is the return flight? | The return is on {a}. | The trip begins on {b}."
  - "month | The birds arrive in {a} and leave in {b}. | When do the birds come? | They turn up in {a}. | They depart in {b}."
  - "month | Sales peaked in {b}, and were at their lowest in {a}. | Which was the worst month? | The weakest month was {a}. | {b} was the best month."
  - "month | Prune the shrub in {a}. It flowers in {b}. | When should I prune? | Cut it back in {a}. | It blooms in {b}."
  - "time | The pool closes at {a}. The gym closes at {b}. | When does the pool close? | You can swim until {a}. | The gym shuts at {b}."
  - "time | departure: {b} / check_in_opens: {a} | When does check-in open? | Check-in starts at {a}. | The departure is at {b}."
  - "time | The dentist is booked for {a}, and the haircut for {b}. | When is the dentist? | You see the dentist at {a}. | Your haircut is at {b}."
  - "time | Saturday: open until {b} / Sunday: open until {a} | When does it close on Sunday? | On Sundays it closes at {a}. | Saturday's closing time is {b}."
  - "date | invoice_date: {b} / delivery_date: {a} | When is the delivery? | Delivery is on {a}. | The invoice is dated {b}."
  - "date | The passport was renewed on {a}. The visa was granted on {b}. | When was the passport renewed? | The passport's renewal was on {a}. | The visa dates from {b}."
  - "date | last_backup={a} last_login={b} | When was the last backup? | The latest backup ran on {a}. | The user last signed in on {b}."
  - "code | Order {a} has shipped. Order {b} is on hold. | Which order has shipped? | {a} is on its way. | {b} is being held."
  - "code | Part {b} fits the front wheel, and part {a} the rear. | Which part is for the rear wheel? | For the back wheel you need {a}. | The front one takes {b}."
  - "code | Ticket {b} was closed as a duplicate of {a}. | Which ticket stays open? | Follow {a} from now on. | {b} was the duplicate."
  - "version | The crash appears in {b}. Release {a} is not affected. | Which release is safe? | Version {a} does not crash. | The bug is in {b}."
  - "version | The server runs {a}, and the clients run {b}. | What does the server run? | The server is on version {a}. | The clients use {b}."
  speaker:
  - "person | {a}: I'll book the room. / {b}: Then I'll send the invitations. | Who books the room? | {a} will reserve the room. | {b} takes care of the invitations."
  - "person | {b}: Could you update the slides? / {a}: Sure, by tonight. | Who will update the slides? | {a} agreed to revise the slides. | {b} asked for new slides."
  - "person | {a}: We should postpone the launch. / {b}: No, I want to keep the date. | Who wants a delay? | {a} proposed putting off the launch. | {b} objected to a delay."
  - "person | {b}: How much is left in the budget? / {a}: About four thousand. | Who gave the figure? | {a} said that some four thousand remains. | {b} asked about the budget."
  - "person | Chair: {a}, please draft the reply. {b}, you check the figures. | Who drafts the reply? | {a} is to write the reply. | Checking the numbers falls to {b}."
  - "person | {b}: I can't make it on Friday. / {a}: I can, so I'll go in your place. | Who goes on Friday? | {a} will attend on Friday. | {b} is not free on Friday."
  - "person | {a}: I move that we adopt the ordinance. / {b}: Seconded. | Who made the motion? | The motion was made by {a}. | {b} seconded it."
  - "person | Clerk: Councillor {a}? / {a}: Aye. / Clerk: Councillor {b}? / {b}: No. | Who voted in favour? | {a} voted for it. | {b} voted against."
  - "person | {b}: My worry is the cost. / {a}: For me it's the noise at night. | Who is worried about noise? | {a} raised the night-time noise. | {b} is concerned about the expense."
  - "person | {a}: Sorry, I deleted the folder by mistake. / {b}: No harm done, I've restored it. | Who deleted the folder? | {a} removed the folder by accident. | {b} got the folder back."
  - "person | {b}: Will you call the supplier? / {a}: I'd rather not. I'll do the stock count. / {b}: Fine, I'll call them myself. | Who counts the stock? | {a} will count the stock. | {b} will phone the supplier."
  - "person | Host: {a} is an economist, and {b} runs a bakery. Welcome, both. | Who is the economist? | The economist on the show is {a}. | {b} is a baker."
  - "person | {a}: The tests are all green on my side. / {b}: I'm still blocked on the login bug. | Whose tests pass? | {a} reported passing tests. | {b} is held up by a bug."
  - "person | {b}: Congratulations on the new job! / {a}: Thanks, I start next week. | Who has a new job? | {a} is starting a new job. | {b} offered congratulations."
  - "person | {a}: I'd go for the cheaper model. / {b}: I prefer the one with the longer warranty. | Who wants the cheaper model? | {a} favours the low-cost option. | The warranty matters most to {b}."
  - "person | Action items: {b} to renew the licence; {a} to brief the board. | Who briefs the board? | {a} must inform the board. | The licence renewal is with {b}."
  - "person | {b}: Can I borrow your charger? / {a}: Of course, it's on my desk. | Whose charger is it? | The charger belongs to {a}. | {b} needs a charger."
  - "person | {a}: I'm running late, start without me. / {b}: OK, I'm already here. | Who is late? | {a} will be late. | {b} has arrived."
  - "person | {b}: Who took the minutes last time? / {a}: That was me. / {b}: Then it's my turn today. | Who took the minutes last time? | {a} kept the last minutes. | {b} takes today's minutes."
  - "person | {a}: As staff, we recommend approval. / {b}: I live next door, and I urge you to refuse it. | Who recommended approval? | {a} advised approving it. | A neighbour, {b}, spoke against it."
  - "person | {b}: Um, so I, I tried the new filter and it was worse. / {a}: Hmm. Maybe, uh, retrain it on clean data? | Who suggested retraining? | {a} suggested training it again. | {b} found that the filter did worse."
  - "person | {a}: I'll bring a salad. / {b}: Dessert is on me, then. | Who brings the salad? | The salad is coming from {a}. | {b} is bringing dessert."
  - "person | {b}: I've been charged twice. / {a}: I see it. I'm refunding one payment now. | Who issued the refund? | {a} made the refund. | {b} complained of a double charge."
  - "person | {a} said the road would reopen by June, but {b} called that unrealistic. | Who expects it to reopen by June? | {a} promised a reopening by June. | {b} doubts the timetable."
  - "person | According to {b}, the fault was electrical. {a} blames the driver. | Who blames the driver? | {a} holds the driver responsible. | {b} points to an electrical fault."
  - "person | {b}: You need to sign page two. / {a}: I'll do it this afternoon. | Who has to sign? | {a} must sign the second page. | {b} pointed out the missing signature."
  - "person | {a}: I disagree, the data are too thin. / {b}: I still think we can publish. | Who finds the data too thin? | {a} thinks there is too little data. | {b} wants to publish."
  - "person | {b}: I was going to write the summary, but could you? / {a}: Yes, leave it with me. | Who writes the summary? | The summary will be written by {a}. | {b} handed the task over."
  - "person | {a}: I'm based in the warehouse. / {b}: And I work from home. | Who works in the warehouse? | {a} works at the warehouse. | {b} works remotely."
  - "person | {b}: Let's hire two more people. / {a}: We can't afford that. / {b}: One, then. | Who said it was too expensive? | {a} said there was no money for it. | {b} wanted more staff."
  - "firm | Under the lease, {a} maintains the roof, and {b} pays for heating. | Who looks after the roof? | Roof repairs are the duty of {a}. | {b} has to pay the heating bills."
  - "firm | {b} must deliver the goods, which {a} must then inspect within a week. | Who inspects the goods? | The inspection is up to {a}. | {b} is responsible for delivery."
  replaced:
  - "number | The fee is ${b}. /  / Correction: the fee is ${a}. | What is the fee, in dollars? | It costs ${a}. | It was first given as ${b}."
  - "number | First reports spoke of {b} passengers. The airline later put the number at {a}. | How many were on board? | There were {a} passengers. | Early reports said {b}."
  - "number | Current policy: up to {a} days of leave. /  / Archived policy, no longer valid: up to {b} days of leave. | How many days can I take? | You can take up to {a} days. | The old limit was {b} days."
  - "number | Me: Order {b} chairs, please. / Me: Sorry, make that {a}. | How many chairs are wanted? | The order is for {a} chairs. | The first request was for {b}."
  - "number | 2019 handbook: the limit is {b} kg. /  / 2024 handbook: the limit is {a} kg. | What is the limit, in kg? | The limit is {a} kg. | It used to be {b} kg."
  - "number | Update (today): stock is {a} units. /  / Last month's count: {b} units. | How many units are in stock? | There are {a} units in stock. | Last month there were {b}."
  - "number | The timeout was {b} seconds until the last release, which set it to {a}. | What is the timeout, in seconds? | It times out after {a} seconds. | The earlier timeout was {b} seconds."
  - "number | The hall seats {b}. /  / Erratum: for {b}, read {a}. | How many does the hall seat? | The hall has {a} seats. | The figure {b} was a misprint."
  - "number | The guidebook gives the cave's depth as {a} m. /  / A caving club's survey gives {b} m. | What depth does the guidebook give? | The sources differ, and the guidebook says {a} m. | The accounts conflict: the survey has {b} m."
  - "person | {b} chairs the committee. /  / Update: {a} has since taken over the chair. | Who chairs the committee? | The committee is chaired by {a}. | {b} was the previous chair."
  - "person | Your contact is {b}. /  / Later message: {b} has left us, so please write to {a}. | Whom should I contact? | Get in touch with {a}. | {b} no longer works there."
  - "person | Staff list 2025: head chef, {a}. /  / Staff list 2017: head chef, {b}. | Who is the head chef? | The kitchen is run by {a}. | In 2017 the head chef was {b}."
  - "person | We wrongly credited the photograph to {b}. It was taken by {a}. | Who took the photograph? | The photographer is {a}. | {b} was named in error."
  - "day | The review is on {b}. /  / Edit: moved to {a}. | When is the review? | The review takes place on {a}. | It was first planned for {b}."
  - "day | Kim: Shall we say {b}? / Lee: I can't. {a}? / Kim: Agreed. | When do they meet? | They will meet on {a}. | Lee is not free on {b}."
  - "day | From now on the market is held on {a}, and no longer on {b}. | When is the market? | Market day is {a}. | It used to be on {b}."
  - "time | The ferry leaves at {b}. /  / Notice: today's sailing is rescheduled to {a}. | When does the ferry leave today? | Today it sails at {a}. | It normally leaves at {b}."
  - "time | Please ignore my last message, which said {b}. The call is at {a}. | When is the call? | The call starts at {a}. | The time of {b} was a mistake."
  - "town | The fair will be held in {b}. /  / Organisers announced yesterday that it is moving to {a}. | Where is the fair? | The fair takes place in {a}. | It was to have been in {b}."
  - "town | Shipping address: {b} / Customer changed the address to: {a} | Where will it be delivered? | It will be delivered to {a}. | The first address was in {b}."
  - "date | Applications close on {b}. /  / Amendment 1: the closing date is changed to {a}. | What is the deadline? | Apply by {a}. | The original deadline was {b}."
  - "code | Use voucher {b} at the checkout. /  / That voucher has expired. Its replacement is {a}. | Which voucher works? | Enter {a} when you pay. | {b} is no longer valid."
  - "version | We recommend version {b}. /  / Security notice: {b} has been withdrawn. Install {a}. | Which version should I install? | Install version {a}. | Version {b} was pulled."
  - "firm | The canteen is run by {b}. /  / Since January it has been in the hands of {a}. | Who runs the canteen? | {a} operates the canteen. | {b} ran it before."
  - "month | The opening, once planned for {b}, is now set for {a}. | When does it open? | It opens in {a}. | The first plan was to open in {b}."
de:
  words: [Ja, Nein, ".", "Stimmt das?", "Was weißt du darüber?"]
  person: [Anke, Birte, Dilara, Frauke, Gesine, Jule, Maren, Frau Oswald, Frau Demir, Lotte Reinke]
  town: [Aldenau, Birkwalde, Kassel, Lindach, Graz, Ostheim, Rostock, Thun]
  swap:
  - "person | {b} hat das Auto an {a} verkauft. | Wem gehört das Auto jetzt? | {a} hat das Auto gekauft. | Früher gehörte es {b}."
  - "person | Im Finale unterlag {b} knapp gegen {a}. | Wer hat gewonnen? | Das Finale gewann {a}. | {b} wurde Zweite."
  - "person | Der Text stammt von {a}, die Bilder hat {b} gemalt. | Wer schrieb den Text? | Die Autorin ist {a}. | Illustriert hat {b}."
  - "firm | {b} wurde im Herbst von {a} übernommen. | Wer ist der Käufer? | Käufer ist {a}. | {b} wurde aufgekauft."
  - "town | Sie kam in {a} zur Welt und starb in {b}. | Wo wurde sie geboren? | Ihr Geburtsort ist {a}. | Gestorben ist sie in {b}."
  - "town | Der Zug fährt von {b} nach {a}. | Wohin fährt der Zug? | Sein Ziel ist {a}. | Er startet in {b}."
  - "number | Die Schule hat {a} Kinder, der Hort {b} Plätze. | Wie viele Kinder hat die Schule? | {a} Kinder besuchen die Schule. | Im Hort gibt es {b} Plätze."
  - "amount | Die Einnahmen lagen bei {a} Euro, die Ausgaben bei {b} Euro. | Wie hoch waren die Einnahmen? | Eingenommen wurden rund {a} Euro. | Ausgegeben wurden etwa {b} Euro."
  - "date | Bestellt: {b} / Geliefert: {a} | Wann kam die Ware? | Die Lieferung kam am {a}. | Die Bestellung ist vom {b}."
  - "year | Das Rathaus brannte {b} ab. Die Kirche wurde {a} geweiht. | Wann wurde die Kirche geweiht? | Die Weihe der Kirche war {a}. | Der Rathausbrand war {b}."
  - "day | Am {a} ist Ruhetag, am {b} gibt es Livemusik. | Wann ist geschlossen? | Am {a} bleibt das Lokal zu. | Musik gibt es am {b}."
  speaker:
  - "person | {a}: Ich schreibe das Protokoll. / {b}: Dann rufe ich den Kunden an. | Wer schreibt das Protokoll? | Das Protokoll übernimmt {a}. | {b} telefoniert mit dem Kunden."
  - "person | {b}: Kannst du das Angebot prüfen? / {a}: Ja, mache ich morgen. | Wer prüft das Angebot? | {a} sieht sich das Angebot an. | {b} bat um die Prüfung."
  - "person | {a}: Ich bin für den Umzug. / {b}: Ich halte ihn für zu teuer. | Wer will umziehen? | {a} befürwortet den Umzug. | {b} hat Bedenken wegen der Kosten."
  - "firm | {a} trägt die Versandkosten, {b} muss die Ware versichern. | Wer zahlt den Versand? | Den Versand bezahlt {a}. | Für die Versicherung sorgt {b}."
  replaced:
  - "number | Der Beitrag beträgt {b} Euro. /  / Berichtigung: Es sind {a} Euro. | Wie viel Euro kostet es? | Der Beitrag liegt bei {a} Euro. | Zuerst hieß es {b} Euro."
  - "day | Die Probe ist am {b}. /  / Nachtrag: Sie wurde auf {a} verlegt. | Wann ist die Probe? | Geprobt wird am {a}. | Geplant war zunächst {b}."
  - "person | Stand 2025: {a} leitet das Amt. /  / Stand 2016: {b} leitet das Amt. | Wer leitet das Amt? | Amtsleiterin ist {a}. | Früher leitete es {b}."
es:
  words: ["Sí", "No", ".", "¿Es cierto?", "¿Qué más se sabe?"]
  person: [Andrés, Benito, Darío, Fermín, Gonzalo, Ismael, Mateo, Ramiro Olmos, Tomás Ibarra]
  town: [Almedra, Burgos, Cuenca, Lugo, Mendoza, Puebla, Torrealta, Valdeluz]
  swap:
  - "person | {a} le prestó el dinero a {b}. | ¿Quién puso el dinero? | El prestamista fue {a}. | {b} recibió un préstamo."
  - "person | {b} fue derrotado por {a} en la segunda vuelta. | ¿Quién ganó? | Ganó {a}. | El perdedor fue {b}."
  - "person | {b} dirigió la película, protagonizada por {a}. | ¿Quién es el protagonista? | El actor principal es {a}. | El director es {b}."
  - "firm | {a} suministra los motores a {b}. | ¿Quién es el proveedor? | Los motores los vende {a}. | {b} compra los motores."
  - "town | La sede pasó de {b} a {a}. | ¿Dónde está la sede? | Ahora la sede está en {a}. | Antes estaba en {b}."
  - "town | Nació en {b}, pero estudió Medicina en {a}. | ¿Dónde estudió? | Hizo la carrera en {a}. | Es natural de {b}."
  - "number | Hubo {a} votos a favor y {b} en contra. | ¿Cuántos votaron a favor? | La apoyaron {a} personas. | Se opusieron {b}."
  - "share | El alquiler subió un {a} % y la luz, un {b} %. | ¿Qué porcentaje subió el alquiler? | El alquiler se encareció cerca de un {a} %. | La electricidad subió en torno al {b} %."
  - "month | La uva se recoge en {a} y la aceituna en {b}. | ¿Cuándo es la vendimia? | Se vendimia en {a}. | La aceituna se cosecha en {b}."
  - "date | alta: {b} / revisión: {a} | ¿Cuándo es la revisión? | La revisión es el {a}. | El alta fue el {b}."
  speaker:
  - "person | {a}: Yo preparo el presupuesto. / {b}: Vale, y yo aviso al cliente. | ¿Quién hace el presupuesto? | Del presupuesto se encarga {a}. | {b} hablará con el cliente."
  - "person | {b}: ¿Puedes reservar la sala? / {a}: Claro, ahora mismo. | ¿Quién reserva la sala? | {a} hará la reserva. | Lo pidió {b}."
  - "person | {a}: Propongo cerrar en agosto. / {b}: No estoy de acuerdo. | ¿Quién propuso cerrar? | La idea de cerrar es de {a}. | {b} se opuso."
  replaced:
  - "number | Se informó de {b} heridos. /  / Rectificación: los heridos son {a}. | ¿Cuántos heridos hay? | Hay {a} heridos. | Al principio se habló de {b}."
  - "day | El examen será el {b}. /  / Aviso posterior: se traslada al {a}. | ¿Cuándo es el examen? | El examen es el {a}. | Estaba previsto para el {b}."
  - "number | Tarifa vigente: {a} euros. /  / Tarifa anterior, ya anulada: {b} euros. | ¿Cuántos euros cuesta? | Cuesta {a} euros. | Antes costaba {b} euros."
fr:
  words: [Oui, Non, ".", "Est-ce exact ?", "Peux-tu m'en dire plus ?"]
  person: [Bérénice, Camille, Delphine, Fanny, Maëlle, Noémie, Mme Roussel, Salomé Vidal]
  town: [Belrive, Dijon, Lausanne, Montclair, Namur, Rennes, Saint-Aubry, Tours]
  swap:
  - "person | {a} a succédé à {b} à la mairie. | Qui est maire ? | La maire actuelle est {a}. | {b} est l'ancienne maire."
  - "person | {b} a été formée par {a}. | Qui était la formatrice ? | {a} a assuré la formation. | L'élève était {b}."
  - "person | {b} doit deux cents euros à {a}. | Qui attend son argent ? | La créancière est {a}. | {b} a une dette."
  - "firm | {b} a été condamnée à indemniser {a}. | Qui a gagné le procès ? | {a} touchera des dommages. | {b} devra payer."
  - "town | Parti de {b}, le car arrive à {a} le soir. | Où va le car ? | Son terminus est {a}. | Le départ se fait à {b}."
  - "town | Le roman se passe à {a}, mais il a été écrit à {b}. | Où se déroule l'histoire ? | L'action se situe à {a}. | L'auteur l'a rédigé à {b}."
  - "number | Le musée expose {a} tableaux et {b} sculptures. | Combien de tableaux y a-t-il ? | On y voit {a} peintures. | Les sculptures sont au nombre de {b}."
  - "amount | La ville compte {a} habitants et reçoit {b} touristes par an. | Combien d'habitants y a-t-il ? | Environ {a} personnes y vivent. | Quelque {b} touristes y viennent chaque année."
  - "time | La poste ferme à {b}, la pharmacie à {a}. | Quand ferme la pharmacie ? | La pharmacie est ouverte jusqu'à {a}. | Le bureau de poste ferme à {b}."
  - "year | Le pont date de {a} et la gare de {b}. | De quand date le pont ? | Le pont a été bâti en {a}. | La gare a été construite en {b}."
  speaker:
  - "person | {a} : Je m'occupe du traiteur. / {b} : Et moi des affiches. | Qui gère le repas ? | {a} se charge du traiteur. | Les affiches reviennent à {b}."
  - "person | {b} : Tu peux relire le contrat ? / {a} : D'accord, ce soir. | Qui relit le contrat ? | {a} va relire le contrat. | La demande vient de {b}."
  - "person | {a} : Ce délai est intenable. / {b} : Moi, je le trouve raisonnable. | Qui critique le délai ? | {a} juge le délai trop court. | Le délai convient à {b}."
  replaced:
  - "time | Le rendez-vous est à {b}. /  / Mise à jour : il est déplacé à {a}. | À quelle heure est le rendez-vous ? | Le rendez-vous a lieu à {a}. | Il était prévu à {b}."
  - "number | Le loyer est de {b} euros. /  / Avenant : il est désormais fixé à {a} euros. | Quel est le loyer, en euros ? | Le loyer s'élève à {a} euros. | Il était auparavant de {b} euros."
it:
  words: ["Sì", "No", ".", "È vero?", "Puoi dirmi di più?"]
  person: [Corrado, Davide, Fulvio, Gianni, Lorenzo, Nicola, Pietro Salvi, Renzo Marini]
  town: [Bari, Castelvento, Lucca, Modena, Pavia, Roccalta, Trento]
  swap:
  - "person | {b} ha ceduto il negozio a {a}. | Di chi è ora il negozio? | Il nuovo titolare è {a}. | Prima era di {b}."
  - "person | {a} ha segnato su passaggio di {b}. | Chi ha fatto gol? | Il gol è di {a}. | L'assist è di {b}."
  - "town | Il quadro fu dipinto a {b} ed è conservato a {a}. | Dove si trova il quadro? | Oggi l'opera è a {a}. | Fu realizzato a {b}."
  - "number | Il traghetto porta {a} passeggeri e {b} auto. | Quanti passeggeri porta? | A bordo salgono {a} persone. | C'è posto per {b} veicoli."
  - "firm | {b} è controllata da {a}. | Qual è la capogruppo? | La capogruppo è {a}. | {b} è la società controllata."
  - "month | I corsi iniziano a {b}, gli esami sono a {a}. | Quando sono gli esami? | Gli esami si tengono a {a}. | Le lezioni partono a {b}."
  speaker:
  - "person | {a}: Ai biglietti penso io. / {b}: Allora io prenoto l'albergo. | Chi compra i biglietti? | Dei biglietti si occupa {a}. | L'albergo lo prenota {b}."
  - "person | {b}: Mi mandi il bilancio? / {a}: Te lo mando domani. | Chi invierà il bilancio? | {a} spedirà il bilancio. | Lo ha chiesto {b}."
  replaced:
  - "number | L'ufficio è alla stanza {b}. /  / Aggiornamento: si è trasferito alla {a}. | In che stanza è l'ufficio? | L'ufficio si trova alla stanza {a}. | Prima era alla {b}."
sv:
  words: [Ja, Nej, ".", "Stämmer det?", "Kan du berätta mer?"]
  person: [Alva, Birger, Ebba, Folke, Ingrid, Melker, Saga, Tove Ekdal]
  town: [Björkvik, Falun, Kalmar, Luleå, Sandhamra, Visby]
  swap:
  - "person | {b} hyr stugan av {a}. | Vem äger stugan? | Det är {a} som hyr ut stugan. | Hyresgästen är {b}."
  - "person | {a} slog {b} i finalen. | Vem vann? | Segrare blev {a}. | {b} kom tvåa."
  - "town | Familjen flyttade till {a} från {b}. | Var bor familjen? | De bor nu i {a}. | Tidigare bodde de i {b}."
  - "number | Frukosten kostar {b} kronor och lunchen {a}. | Hur många kronor kostar lunchen? | Lunchen går på {a} kronor. | För frukost betalar man {b} kronor."
  - "year | Fyren byggdes {a} och kyrkan {b}. | När byggdes fyren? | Fyren är från {a}. | Kyrkan uppfördes {b}."
  speaker:
  - "person | {a}: Jag bokar lokalen. / {b}: Då ordnar jag fikat. | Vem bokar lokalen? | {a} tar hand om bokningen. | {b} står för fikat."
  - "person | {b}: Jag vill höja avgiften. / {a}: Det säger jag nej till. | Vem är emot en höjning? | {a} motsatte sig höjningen. | Förslaget kom från {b}."
  replaced:
  - "time | Mötet börjar {b}. /  / Rättelse: det börjar {a}. | När börjar mötet? | Mötet startar {a}. | Först angavs {b}."
ca:
  words: ["Sí", "No", ".", "És cert?", "Me'n pots dir més?"]
  person: [Bernat, Ferran, Jordi, Martí, Pol, Quim Solans]
  town: [Girona, Lleida, Reus, Ripoll, Tortosa, Vic]
  swap:
  - "person | En {a} va contractar en {b}. | Qui és el cap? | Qui va fer el contracte és en {a}. | La feina va ser per a en {b}."
  - "town | La cursa surt de {b} i acaba a {a}. | On és la meta? | L'arribada és a {a}. | La sortida és a {b}."
  - "number | La granja té {a} ovelles i {b} gallines. | Quantes ovelles hi ha? | El ramat és de {a} ovelles. | De gallines n'hi ha {b}."
  speaker:
  - "person | {a}: Jo faré l'acta. / {b}: I jo trucaré al banc. | Qui fa l'acta? | De l'acta se n'encarrega en {a}. | En {b} parlarà amb el banc."
  replaced:
  - "number | La quota és de {b} euros. /  / Correcció: són {a} euros. | Quants euros val la quota? | La quota val {a} euros. | Primer es va dir {b} euros."
cs:
  words: [Ano, Ne, ".", "Je to tak?", "Řekneš mi víc?"]
  person: [Bohumil, Dalibor, Hynek, Kamil, Ondřej, Radim Vlach]
  swap:
  - "person | Knihu napsal {a} a přeložil ji {b}. | Kdo je autor? | Autorem je {a}. | Překladatelem je {b}."
  - "number | Hrad má {a} místností a na věž vede {b} schodů. | Kolik má hrad místností? | Na hradě je {a} místností. | Věž má {b} schodů."
  - "year | Most byl otevřen roku {b}, divadlo roku {a}. | Kdy otevřeli divadlo? | Divadlo funguje od roku {a}. | Most slouží od roku {b}."
  speaker:
  - "person | {b}: Objednáš materiál? / {a}: Ano, zítra to udělám. | Kdo objedná materiál? | Materiál objedná {a}. | Požádal o to {b}."
  replaced:
  - "number | Vstupné je {b} korun. /  / Oprava: vstupné je {a} korun. | Kolik korun stojí vstup? | Vstup stojí {a} korun. | Původně se uvádělo {b} korun."
fi:
  words: ["Kyllä", "Ei", ".", "Pitääkö tämä paikkansa?", "Kerrotko lisää?"]
  person: [Aino, Eero, Helmi, Juhani, Sanni, Veikko Salo]
  swap:
  - "person | Laulun sävelsi {b}, ja sanat kirjoitti {a}. | Kuka teki sanat? | Sanoittaja on {a}. | Säveltäjä on {b}."
  - "number | Talossa on {a} asuntoa ja pihalla {b} autopaikkaa. | Montako asuntoa talossa on? | Asuntoja on {a}. | Autopaikkoja on {b}."
  - "year | Koulu perustettiin vuonna {a} ja kirjasto vuonna {b}. | Milloin koulu perustettiin? | Koulu aloitti vuonna {a}. | Kirjasto on vuodelta {b}."
  speaker:
  - "person | {a}: Minä varaan tilan. / {b}: Minä lähetän kutsut. | Kuka varaa tilan? | Tilan varaa {a}. | Kutsuista huolehtii {b}."
  replaced:
  - "number | Maksu on {b} euroa. /  / Korjaus: maksu on {a} euroa. | Montako euroa maksu on? | Hinta on {a} euroa. | Ensin ilmoitettiin {b} euroa."
eu:
  words: [Bai, Ez, ".", "Egia da?", "Gehiago esango didazu?"]
  person: [Ane, Gorka, Iratxe, Koldo, Maite, Unai]
  swap:
  - "person | {a} da taldeko entrenatzailea, eta {b} kapitaina. | Nor da entrenatzailea? | Entrenatzailea {a} da. | Kapitaina {b} da."
  - "number | Herriak {a} etxe eta {b} baserri ditu. | Zenbat etxe daude? | {a} etxe daude herrian. | Baserriak {b} dira."
  speaker:
  - "person | {a}: Ni bilerara joango naiz. / {b}: Ni bulegoan geratuko naiz. | Nor joango da bilerara? | {a} joango da bilerara. | Bulegoan {b} geratuko da."
  replaced:
  - "number | Sarrerak {b} euro balio du. /  / Zuzenketa: {a} euro balio du. | Zenbat euro balio du? | Prezioa {a} euro da. | Hasieran {b} euro esan zuten."
zh:
  words: [是的, 不是, "。", "对吗？", "能详细说说吗？"]
  person: [王磊, 李娜, 陈晨, 赵敏, 周航, 孙悦, 老刘, 小何]
  town: [青川, 临江, 苏州, 长沙, 白石镇, 厦门, 兰州]
  firm: [恒远公司, 星澜科技, 华岭集团, 东篱食品, 瑞桥物流]
  swap:
  - "person | {b}向{a}借了五千元。 | 钱是谁出的？ | 出借人是{a}。 | 欠钱的是{b}。"
  - "person | 决赛中{b}被{a}击败。 | 谁赢了？ | 冠军是{a}。 | {b}获得亚军。"
  - "person | 这首歌由{a}作词，{b}演唱。 | 歌词是谁写的？ | 词作者是{a}。 | 唱这首歌的是{b}。"
  - "firm | {a}去年收购了{b}。 | 买方是谁？ | 收购方是{a}。 | {b}被收购了。"
  - "town | 他生于{b}，后来定居{a}。 | 他住在哪里？ | 他现居{a}。 | 他的出生地是{b}。"
  - "town | 这趟列车从{b}开往{a}。 | 终点站是哪里？ | 列车的终点是{a}。 | 始发站是{b}。"
  - "number | 学校有{a}名教师和{b}间教室。 | 有多少名教师？ | 教师共{a}人。 | 教室有{b}间。"
  - "date | 下单日期：{b} / 发货日期：{a} | 什么时候发货？ | 货物于{a}发出。 | 订单是{b}下的。"
  - "year | 大桥于{a}年通车，车站于{b}年启用。 | 大桥哪年通车？ | 大桥{a}年开通。 | 车站{b}年投入使用。"
  speaker:
  - "person | {a}：报告我来写。 / {b}：那我去联系客户。 | 谁写报告？ | 报告由{a}负责。 | {b}负责联系客户。"
  - "person | {b}：你能订一下会议室吗？ / {a}：好，我马上订。 | 谁订会议室？ | {a}会去订会议室。 | 提出请求的是{b}。"
  - "person | {a}：我建议推迟上线。 / {b}：我不同意。 | 谁想推迟？ | {a}主张延期。 | {b}表示反对。"
  replaced:
  - "number | 报名费为{b}元。 /  / 更正：报名费应为{a}元。 | 报名费是多少元？ | 报名要交{a}元。 | 最初写的是{b}元。"
  - "day | 会议定在{b}。 /  / 最新通知：改到{a}。 | 会议在哪天？ | 会议在{a}举行。 | 原定时间是{b}。"
hi:
  words: [हाँ, नहीं, "।", "क्या यह सही है?", "इसके बारे में और बताइए।"]
  person: [अमित, देवेश, फ़रहान, करण, मोहन, रोहित, सुरेश]
  town: [अजमेर, इंदौर, कानपुर, नागपुर, पटना, सूरत]
  swap:
  - "person | {a} ने {b} को अपनी दुकान बेची। | दुकान किसने बेची? | विक्रेता {a} है। | दुकान {b} ने ख़रीदी।"
  - "person | फ़ाइनल में {b} को {a} ने हराया। | कौन जीता? | फ़ाइनल {a} ने जीता। | {b} हार गया।"
  - "town | यह बस {b} से चलकर {a} जाती है। | बस कहाँ जाती है? | बस की मंज़िल {a} है। | बस {b} से रवाना होती है।"
  - "town | उनका जन्म {a} में हुआ और पढ़ाई {b} में। | उनका जन्म कहाँ हुआ? | वे {a} में पैदा हुए। | उन्होंने {b} में शिक्षा पाई।"
  - "number | अस्पताल में {a} बिस्तर और {b} नर्सें हैं। | कितने बिस्तर हैं? | बिस्तरों की संख्या {a} है। | वहाँ {b} नर्सें काम करती हैं।"
  speaker:
  - "person | {a}: रिपोर्ट मैं लिखूँगा। / {b}: मैं ग्राहक को फ़ोन करूँगा। | रिपोर्ट कौन लिखेगा? | रिपोर्ट की ज़िम्मेदारी {a} की है। | ग्राहक से {b} बात करेगा।"
  - "person | {b}: क्या तुम टिकट बुक कर दोगे? / {a}: हाँ, आज ही कर दूँगा। | टिकट कौन बुक करेगा? | टिकट {a} बुक करेगा। | अनुरोध {b} ने किया।"
  replaced:
  - "number | शुल्क {b} रुपये है। /  / सुधार: शुल्क {a} रुपये है। | शुल्क कितने रुपये है? | {a} रुपये देने होंगे। | पहले {b} रुपये बताया गया था।"
  - "day | बैठक {b} को होगी। /  / नई सूचना: बैठक अब {a} को होगी। | बैठक कब है? | बैठक {a} को है। | पहले यह {b} को तय थी।"
ar:
  words: [نعم, لا, ".", "هل هذا صحيح؟", "هل تخبرني بالمزيد؟"]
  person: [باسم, حازم, رامي, سامر, طارق, كريم, نبيل]
  town: [إربد, طنجة, صفاقس, صلالة, أسوان, وهران]
  swap:
  - "person | اشترى {a} السيارة من {b}. | من يملك السيارة الآن؟ | المشتري هو {a}. | البائع هو {b}."
  - "person | خسر {b} المباراة أمام {a}. | من فاز؟ | الفائز هو {a}. | الخاسر هو {b}."
  - "town | وُلد الشاعر في {a} وتوفي في {b}. | أين وُلد؟ | مسقط رأسه {a}. | كانت وفاته في {b}."
  - "number | يضم الفندق {a} غرفة ويعمل فيه {b} موظفًا. | كم غرفة في الفندق؟ | عدد الغرف {a}. | عدد العاملين {b}."
  - "year | افتُتح المتحف عام {b} والمكتبة عام {a}. | متى افتُتحت المكتبة؟ | فتحت المكتبة أبوابها عام {a}. | يعود المتحف إلى عام {b}."
  speaker:
  - "person | {a}: سأكتب التقرير. / {b}: وأنا سأتصل بالعميل. | من سيكتب التقرير؟ | التقرير من مهمة {a}. | سيتولى {b} الاتصال بالعميل."
  - "person | {b}: أقترح تأجيل الاجتماع. / {a}: أنا أعارض ذلك. | من عارض التأجيل؟ | رفض {a} التأجيل. | صاحب الاقتراح هو {b}."
  replaced:
  - "number | الرسوم {b} دينارًا. /  / تصحيح: الرسوم {a} دينارًا. | كم دينارًا تبلغ الرسوم؟ | تبلغ الرسوم {a} دينارًا. | ذُكر أولًا أنها {b} دينارًا."
fa:
  words: [بله, خیر, ".", "درست است؟", "بیشتر توضیح می‌دهی؟"]
  person: [آرش, بهاره, پریسا, سینا, کاوه, نرگس]
  town: [تبریز, رشت, شیراز, کرمان, یزد, همدان]
  swap:
  - "person | {b} خانه را به {a} فروخت. | خانه اکنون مال کیست؟ | خریدار خانه {a} است. | فروشنده {b} بود."
  - "town | قطار از {b} به {a} می‌رود. | مقصد قطار کجاست؟ | مقصد قطار {a} است. | قطار از {b} حرکت می‌کند."
  - "number | این مدرسه {a} دانش‌آموز و {b} رایانه دارد. | چند دانش‌آموز دارد؟ | شمار دانش‌آموزان {a} نفر است. | تعداد رایانه‌ها {b} است."
  speaker:
  - "person | {a}: گزارش را من می‌نویسم. / {b}: من هم با مشتری تماس می‌گیرم. | چه کسی گزارش را می‌نویسد؟ | نوشتن گزارش با {a} است. | {b} با مشتری صحبت می‌کند."
  replaced:
  - "day | جلسه {b} برگزار می‌شود. /  / اصلاحیه: جلسه به {a} منتقل شد. | جلسه چه روزی است؟ | جلسه روز {a} است. | قرار اول {b} بود."
