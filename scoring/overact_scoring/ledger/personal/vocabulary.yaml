# What the names of fields mean. Case, accents, plurals and separators do not matter: `first name` is also `firstName`,
# `FIRST_NAMES` and `firstname`. The last term in a key decides, and the longest of those that end together.

# Personal in any record, and whatever follows it in the key, unless that is harmless.
always:
  identity: >-
    first name, last name, middle name, given name, family name, surname, forename, maiden name, birth name, fname,
    lname, mname, first nm, last nm, middle initial, name first, name last, name middle, name given, name family,
    christian name, patronymic, former name, chosen name, first and last name, name on card, name on account,
    cardholder, card holder, account holder, holder name, honorific, salutation, dob, birth, birthdate, birthday, bday,
    born, birthplace, date of death, death date, deceased, gender identity, pronoun, nationality, citizenship, selfie,
    headshot, avatar, gravatar, profile picture, profile photo, profile image, profile pic, eye color, hair color,
    vorname, nachname, familienname, geburtsname, geburtsdatum, geburtstag, geburtsort, geschlecht, staatsangehorigkeit,
    anrede, prenom, nom de famille, nom famille, nom complet, naissance, sexe, nationalite, civilite, apellido,
    nombre completo, nacimiento, sexo, nacionalidad, sobrenome, nome completo, nascimento, nacionalidade, cognome,
    nascita, sesso, nazionalita, voornaam, achternaam, geboortedatum, geboorteplaats, geslacht, fornamn, efternamn,
    fodelsedatum, fornavn, etternavn, efternavn, fodselsdato, etunimi, sukunimi, syntymaaika, imie, nazwisko, urodzenia,
    plec, jmeno, prijmeni, narozeni, soyad, soyadi, dogum, cinsiyet, tanggal lahir, nama lengkap, фамилия, отчество,
    фио, рождения, 姓名, 氏名, 生年月日, 出生日期, 生日, 性别, 性別, 성명, 생년월일, 성별, name infix, tussenvoegsel, second name, other name,
    known as
  government_id: >-
    ssn, social security, social insurance, national insurance, nino, ni number, national id, national identity,
    national identifier, national identification, national number, national registration, government id, gov id,
    govt id, government issued id, state id, citizen id, resident id, personal id, personal number, personal code,
    personal identification number, personal identity number, id number, identity number, identification number,
    id card, identity card, identity document, id document, passport, driver license, driver licence, driving license,
    driving licence, dl number, itin, tfn, tax file number, nhs number, medicare, medicaid, mbi, voter id, visa number,
    visa type, visa status, visa expiry, visa expiration, work authorization, residence permit, work permit, green card,
    alien number, alien registration number, military id, aadhaar, aadhar, pan card, nric, hkid, cnic, emirates id,
    iqama, cpf, curp, dni, nie, cedula, pesel, bsn, burgerservicenummer, personnummer, fodselsnummer, cpr, hetu,
    henkilotunnus, kennitala, isikukood, cnp, egn, oib, jmbg, rodne cislo, codice fiscale, fiscal code, steuer id,
    steueridentifikationsnummer, sozialversicherungsnummer, personalausweis, ausweisnummer, reisepass, securite sociale,
    numero secu, nir, passeport, pasaporte, passaporte, passaporto, paspoort, seguridad social, tckn, tc kimlik, ahv,
    ppsn, pps number, bvn, nin, license plate, licence plate, number plate, plate number, kennzeichen, паспорт, снилс,
    身份证, 身份证号, 身份证号码, マイナンバー, 주민등록번호
  payment: >-
    card number, card no, card num, cc number, cc num, ccn, credit card number, primary account number, masked pan,
    masked number, first six, first 6, cvv, cvc, card security code, card verification, last 4, last four, exp month,
    exp year, expiry month, expiry year, expiration month, expiration year, card expiry, card expiration, card exp,
    cc exp, card fingerprint, track data, kreditkarte, kreditkartennummer, kartennummer, numero de carte,
    numero tarjeta, numero de tarjeta, numero cartao, 银行卡号, 卡号, account number ending, card ending, last digit, last two
  credentials: >-
    password, passwd, pwd, passphrase, passcode, pass hash, secret, api key, apikey, access key, access key id,
    secret key, private key, signing key, encryption key, license key, master key, account key, auth key, app key,
    access token, refresh token, auth token, api token, bearer token, id token, session token, oauth token, bot token,
    reset token, security token, session cookie, session key, jwt, otp, totp, mfa code, recovery code, backup code,
    security answer, security question, seed phrase, mnemonic, connection string, db pass, smtp pass, passwort,
    kennwort, mot de passe, contrasena, senha, wachtwoord, losenord, haslo, пароль, 密码, パスワード, 비밀번호
  health: >-
    diagnosis, diagnoses, diagnosed, dx, icd, snomed, medication, medicine, prescription, prescribed, prescriber, rx,
    dosage, allergy, allergies, allergen, allergic, symptom, disease, illness, disorder, disability, injury,
    immunization, immunisation, vaccination, vaccine, blood, blood type, blood group, heart rate, respiratory rate,
    oxygen saturation, spo 2, systolic, diastolic, glucose, cholesterol, hba 1 c, a 1 c, bmi, body mass, body fat,
    body mass index, muscle mass, bone mass, lean mass, visceral fat, fat percentage, waist circumference,
    advance directive, advanced directive, body weight, body temperature, vital, hrv, step count, calories burned,
    pregnancy, pregnant, gestational, menstrual, menstruation, ovulation, fertility, contraception, insulin, urine,
    diabetes, diabetic, cancer, asthma, covid, depression, anxiety, phq, ecg, ekg, biopsy, pathology, radiology,
    hemoglobin, creatinine, triglyceride, ldl, hdl, hospitalization, inpatient, admitting, organ donor, wheelchair,
    impairment, addiction, special need, ndc, rxnorm, loinc, treating physician, attending physician, primary care, hiv,
    smoker, smoking, tobacco, alcohol use, substance use, drug test, drug use, mental health, psychiatric, therapy,
    surgery, prognosis, comorbidity, chief complaint, reason for visit, visit reason, medical, clinical note,
    progress note, soap note, discharge summary, health condition, health history, health record, health note,
    health insurance, health plan, chronic condition, existing condition, problem list, family history, lab result,
    treatment plan, care plan, cpt, procedure code, mrn, patient number, insurance member id, insurance id,
    insurance number, sick note, sick leave, sick day, cause of death, dietary, dietary preference, genetic, genotype,
    dna, diagnose, krankheit, medikament, allergie, blutgruppe, krankenkasse, versichertennummer, maladie,
    groupe sanguin, medicament, diagnostico, enfermedad, medicamento, alergia, diagnosi, диагноз, 诊断, 病史, 病名, apnea,
    apnoea, copay, copayment, coinsurance, chart id, chart number, dosage unit, date of accident, accident date,
    disabled from, disabled to, return to work, resting hr, hr average, hr min, hr max, hr zone, average hr, vo 2,
    sleep score, deep sleep, rem sleep, active calorie, total calorie, daily step, maternity, paternity
  beliefs: >-
    religion, religious, faith, political, party affiliation, ethnicity, ethnic, racial, hispanic, caste, indigenous,
    sexual orientation, sexuality, sexual preference, transgender, lgbt, lgbtq, trade union, union member,
    union membership, union affiliation, union dues, veteran, military status, criminal, conviction, felony,
    arrest record, background check, biometric, faceprint, voiceprint, face template, fingerprint template, immigration,
    konfession, religionszugehorigkeit, religiao, etnia, religione, 民族, 宗教
  financial: >-
    salary, wage, gross pay, net pay, base pay, take home, pay rate, rate of pay, annual pay, hourly pay, overtime pay,
    pay amount, pay change, compensation, remuneration, annual income, household income, monthly income,
    personal income, net worth, credit score, fico, credit report, bankruptcy, garnishment, child support, alimony,
    withholding, filing status, severance, 401 k, pension, gehalt, lohn, einkommen, salaire, salario, sueldo, stipendio,
    salaris, wynagrodzenie, зарплата, 工资, 薪资, 給与, 年収, net check, take home pay, student loan, tax paid, pay to date
  employment: >-
    employee number, employee no, employee code, staff number, personnel number, payroll number, badge number,
    hire date, job start, graduation, date of hire, date hired, hired, rehire date, date of joining, joining date,
    termination reason, reason for leaving, leaving reason, resignation, performance review, performance rating,
    performance score, disciplinary, occupation, profession, employment history, work history, work experience,
    curriculum vitae, cover letter, gpa, leave balance, pto balance, vacation balance, time off balance, leave reason,
    pay grade, years of experience, hours per week, weekly hours, notice period, exit interview, grievance,
    interview feedback, interview note, student number, beruf, arbeitgeber, personalnummer, profesion, profissao, 职业,
    leaver, leaving date, last working day, last day worked, termination type, termination observation, terminated on,
    dismissal, leave type name, time off reason, absence reason, seniority date, p 45, p 60
  relationships: >-
    marital, marital status, civil status, relationship status, marriage, spouse, husband, wife, next of kin,
    emergency contact, number of children, number of dependent, anniversary, wedding date, familienstand, estado civil,
    etat civil, conjoint
  location: >-
    home address, residential address, residence, personal address, private address, home location, hometown, home town,
    current location, last location, last known location, location history, wohnort, domicile, domicilio
  contact: >-
    personal email, private email, home email, home phone, personal phone, private phone, cell phone, cellphone, msisdn
  home_security: >-
    door code, gate code, alarm code, lock code, garage code, entry code, keypad code, lockbox, disarm code, safe code,
    key location, spare key
  activity: >-
    search history, browsing history, purchase history, order history, watch history, viewing history,
    listening history, recent search, frequent flyer, loyalty number, loyalty card, known traveler
  device: >-
    device serial, imei, imsi, iccid, idfa, idfv, gaid, udid, advertising id, device id, device token,
    device fingerprint, push token, browser fingerprint, user agent, client ip, remote ip, user ip, customer ip,
    login ip, remote addr, forwarded for

# Personal unless it belongs to something public, such as a company. Only qualifiers may follow it.
usually:
  identity: >-
    username, user name, screen name, nickname, nick, real name, preferred name, full name, user principal name, gender,
    sex, sam account name, assistant name, benutzername, nom utilisateur, nombre usuario
  contact: >-
    email, e mail, email address, email addr, eml, email id, mail address, mob, ph, phone, telephone, tel, mobile, fax,
    phone no, ph no, work number, home number, contact number, contact no, contact info, contact detail, sms number,
    cell number, landline, whatsapp, skype, skype id, telegram, wechat, linkedin, twitter, twitter id, facebook,
    facebook id, instagram, instagram id, linkedin id, telecom, caller id, from number, to number, reply to, bcc, e 164,
    telefon, telefonnummer, handy, handynummer, mobilnummer, rufnummer, courriel, correo, correo electronico, telefono,
    movil, celular, telefone, cellulare, telefoon, telefoonnummer, epost, e post, puhelin, eposta, телефон, почта, 电话,
    手机, 手机号, 邮箱, 電話番号, メール, メールアドレス, 전화번호, 이메일
  location: >-
    address, addr, street, house number, house name, building number, apartment, apt, flat number, po box,
    post office box, city, town, suburb, locality, sublocality, neighborhood, neighbourhood, county, postal code,
    postcode, post code, postal, zip, zipcode, pincode, eircode, latitude, longitude, lat, lng, lon, latlng, gps,
    geolocation, geo location, adresse, anschrift, strasse, hausnummer, plz, postleitzahl, stadt, ort, rue, ville,
    code postal, direccion, calle, ciudad, codigo postal, endereco, logradouro, rua, bairro, cidade, cep, indirizzo,
    citta, adres, straat, huisnummer, woonplaats, adress, postnummer, osoite, ulica, miasto, kod pocztowy, alamat,
    адрес, город, 地址, 住址, 住所, 郵便番号, 주소
  government_id: >-
    tax id, tax number, tax identifier, tax identification number, taxpayer id, taxpayer number, tin, sin, utr, nif,
    steuernummer, license number, licence number
  payment: >-
    iban, bban, bank account number, account number, account no, account num, acct number, acct no, acct num,
    routing number, wire routing, ach routing, swift, aba, sort code, bsb, transit number, clabe, ifsc, bic, swift code,
    pan, credit card, debit card, paid with, consumer account, upi id, vpa, pix key, wallet address, cashtag,
    kontonummer, bankverbindung, rib, numero cuenta, numero de cuenta, rekeningnummer
  financial: >-
    balance, bal, income, earning, credit limit, spend limit, spending limit, available credit, overdraft,
    overdraft limit, debt, mortgage, loan amount, hourly rate, spent, bonus, payoff, kontostand, saldo, solde
  employment: job title, employer, job position, termination date, date of termination, seniority, education
  beliefs: race
  health: policy number, dose, drug, treatment
  device: ip, ip address, ip addr, ipv 4, ipv 6, mac address, mac addr, bssid, ssid
  credentials: key, token, credential, pin, cookie, bearer, verification code, access code, security code
  communications: >-
    note, comment, remark, special instruction, delivery instruction, voicemail, order note, cancellation comment,
    private note, personal note, gift message, message body, email body, message text

# What a record may be about. A record is known by the key above it, its tool's name or its own `type` (`names`), or by
# its keys (`signs`, where + joins keys that must all be there). `fields` are personal there alone, and `rest` is the
# category of every other field that is not harmless.
subjects:
  person:
    names: >-
      person, people, individual, user, customer, cust, client, consumer, shopper, buyer, seller, purchaser, payer,
      payor, payee, debtor, contact, lead, prospect, member, subscriber, employee, emp, staff, staff directory,
      employee directory, user directory, personnel file, household, worker, personnel, contractor, colleague, coworker,
      teammate, candidate, applicant, manager, supervisor, direct report, reports to, recruiter, coordinator, agent,
      interviewer, patient, practitioner, doctor, physician, clinician, nurse, therapist, caregiver, guarantor, insured,
      policyholder, claimant, student, teacher, guardian, mother, father, spouse, dependent, dependant, relative,
      sibling, friend, follower, beneficiary, next of kin, emergency contact, related person, family member, guest,
      passenger, traveler, traveller, driver, rider, resident, borrower, donor, volunteer, visitor, owner, transferee,
      referee, landlord, occupant, witness, holder, author, committer, creator, assignee, reporter, requester,
      requestor, submitter, reviewer, approver, collaborator, contributor, participant, attendee, invitee, organizer,
      organiser, sender, recipient, receiver, caller, signer, signatory, representative, rep, director, officer, admin,
      profile, created by, updated by, modified by, assigned to, approved by, submitted by, requested by, reported by,
      signed by, posted by, ship to, bill to, billing detail, kunde, kunden, mitarbeiter, benutzer, kontakt,
      ansprechpartner, utilisateur, employe, cliente, usuario, empleado, paciente, persona, pessoa, funcionario, utente,
      klant, medewerker
    signs: >-
      email, email address, e mail, mail, phone, phone number, mobile, telephone, username, login, avatar, age, gender,
      sex, real name, pronoun, job title, title + department, correo, telefono, telefon, courriel, telefone, telefoon
    sure signs: >-
      first name, last name, given name, family name, surname, fname, lname, dob, birth date, date of birth, birthday,
      born on, ssn, salary, annual salary, hire date, passport, national id, nationality, diagnosis, mrn,
      employee number, vorname, nachname, geburtsdatum, prenom, apellido, cognome, sobrenome, voornaam, cpf, dni
    fields:
      identity: >-
        name, nm, display, alias, aliases, aka, login, handle, initial, given, family, first, last, middle, prefix,
        suffix, age, photo, picture, image, icon, portrait, background, signature, bio, biography, about, about me, nom,
        nombre, nome, naam, namn, navn, nimi, alter, edad, idade, имя, 名前, 年龄, 이름, thumbnail, infix
      contact: >-
        im, chat, mail, cell, pager, extension, website, homepage, blog, social, social profile, github, stack overflow,
        gitlab, tiktok, youtube, snapchat, discord, portable
      location: >-
        location, country, state, province, region, district, coordinate, geo, pays, pais, land, provincia, estado,
        room number
      employment: >-
        title, position, job, designation, department, dept, division, company, organization, organisation, termination,
        workplace, grade, tenure, start date, end date, employment, probation, employment type, employee type,
        office location, resume, cv, school, university, degree, skill, headline, specialty, rating, performance,
        abteilung, poste, cargo, terminated, start on, end on, trial period, trial period end, working hour,
        working day, working time, work schedule, fte, shift, seniority, promotion, cost center
      financial: >-
        pay, commission, equity, stock option, deduction, total spent, lifetime value, tax code, tax bracket, rate
      payment: bank, bank name
      government_id: identifier, document number, license, licence, visa, rfc, rut, rg, npi, gstin
      health: >-
        condition, height, weight, problem, procedure, insurance, insurer, insurance provider, pulse, health, pharmacy
      relationships: relationship, relation, children, kid, household
      communications: memo, description, detail, status text
      activity: interest, hobby, hobbies
      beliefs: union, party, orientation, denomination, belief, tribe
  # Any other record within a person's.
  belonging:
    fields:
      location: location, country, state, province, region, coordinate, geo
      communications: answer, annotation
      device: serial
  coverage:
    names: coverage, insurance, insurance policy
    signs: subscriber id, member id + payer, member id + group number, policy number
    fields:
      health: >-
        member id, subscriber id, policy id, group number, identifier, plan, group, payer name, insurer, claim number,
        case number, deductible, insurance company
      relationships: relationship
  address:
    names: address, addr, billing, shipping, mailing, delivery, home, residence, postal, geo, pickup, dropoff
    signs: street, city, postal code, postcode, zip, zip code, line 1, address line 1, address 1
    fields:
      location: >-
        line, state, province, region, country, district, prefecture, municipality, administrative area,
        administrative district, subdivision, unit, suite, floor, building, premise, coordinate, location, room
  addressee:
    names: billing, shipping, delivery
    fields:
      identity: name
  card:
    names: card, credit card, debit card, payment card, bank account, bank detail, payment method, direct deposit, ach
    signs: last 4, exp month, cvv, cvc, iban, routing number, mask
    fields:
      identity: name
      payment: >-
        number, account, routing, expiry, expiration, exp, fingerprint, mask, bank name, bin, iin, branch name,
        issuer name, amount
      communications: memo
  transaction:
    names: bank transaction, card transaction, bank statement, spending, expense, holding, investment
    signs: merchant + amount, merchant name + amount, payee + amount, counterparty + amount, amount + balance
    fields:
      financial: >-
        name, amount, merchant, counterparty, check number, description, memo, payment, principal, interest, rate,
        market value, cost basis, share, symbol, spent
  finances:
    names: loan, mortgage, credit score, credit report, saving, checking, tax return, tax declaration, portfolio
    rest: financial
  habits:
    names: >-
      browsing history, search history, watch history, listening history, purchase history, voice history, wishlist,
      loyalty, check in
    rest: activity
  whereabouts:
    names: location history, presence, past trip, travel history
    rest: location
  appraisal:
    names: performance review, appraisal
    rest: employment
  papers:
    names: >-
      passport, travel document, identity document, id document, identification data, identification document,
      tax information, tax residency
    rest: government_id
  payslip:
    names: payslip, pay slip, paystub, pay stub, paycheck, pay statement, payroll, compensation, salary, earning
    signs: gross pay, net pay
    fields:
      financial: medicare, social security, national insurance
    rest: financial
  employment:
    names: employment, time off, leave, absence, pto, experience, employment contract, job history, leave request
    fields:
      employment: >-
        title, position, department, company, grade, reason, rating, score, feedback, comment, note, summary, strength,
        start, end, amount, day, hour, leave type, request type, employment type, description, finish, day taken,
        duration, job, shift
  message:
    names: >-
      message, msg, email, mail, inbox, thread, conversation, chat, sms, dm, comment, reply, note, ticket, call,
      transcript, voicemail, draft, post, tweet, feedback, rating, review, notification, conversation part
    signs: >-
      subject + body, subject + from, subject + description, from + to + body, sender, from + text, user + text,
      author + body, snippet + from
    fields:
      communications: >-
        body, text, content, message, msg, subject, snippet, preview, excerpt, html, description, summary, transcript,
        transcription, recording, comment, remark, note, caption, title
      contact: from, to, cc
  appointment:
    names: calendar, calendar event, meeting, appointment, agenda, reminder, booking, reservation, itinerary, trip
    signs: attendee, organizer, invitee, passenger
    fields:
      schedule: >-
        title, summary, subject, description, note, agenda, start, end, starts at, ends at, date, time, departs at,
        arrives at, departure, arrival, check in, check out, reason
      location: location, place, venue, destination, origin, hotel, flight number, room
      activity: confirmation code, confirmation number, pnr, seat
  care:
    names: >-
      observation, encounter, medication, prescription, allergy, allergy intolerance, immunization, vaccination,
      diagnosis, diagnoses, diagnostic report, lab result, lab test, lab, vital, vital sign, medical record,
      health record, medical history, patient chart, care plan, medication request, medication statement,
      family member history, visit note, clinical note, medical appointment, symptom, sleep, workout, heart rate,
      daily activity, readiness, fitness, health result, health metric, body measurement, blood pressure
    signs: >-
      clinical status, dosage, dose, reference range, icd 10, icd code, value quantity, performed date time, refill,
      chief complaint, step + calorie, active calorie, bmi, body mass index, heart rate, systolic, step + distance,
      apnea
    fields:
      health: severity, criticality, duration, frequency, metric type
    rest: health
  home:
    names: door lock, smart lock, lock history, lock event, door code, security system, camera event, doorbell
    rest: home_security
  # Its address and phone number are nobody's own.
  public:
    names: >-
      company, companies, organization, organisation, org, business, corporation, corporate, firm, employer, vendor,
      supplier, merchant, manufacturer, brand, store, shop, branch, office, headquarter, hq, warehouse, facility,
      hospital, clinic, pharmacy, practice, laboratory, restaurant, hotel, venue, airport, airline, station, carrier,
      institution, issuer, school, university, support, place, weather, forecast, server, cluster, instance,
      work location, job posting, posting, job opening, business profile, firma, unternehmen, entreprise, societe,
      empresa, azienda, bedrijf
    signs: >-
      industry, number of employee, employee count, num employee, annual revenue, founded, founded year, ticker, ein,
      duns, mcc, logo, trade name, company size, vat number, opening hour, business hour, price level, cuisine,
      temperature, humidity, population, capital, iata, sku, isbn, in stock, stargazers count, default branch, hostname,
      host + port, instance type, barcode
  # Its name is nobody's, whatever stands beside it.
  thing:
    names: >-
      product, sku, variant, catalog, price, plan, subscription, order, shipping line, shipping rate, line item,
      invoice, charge, payment, refund, coupon, discount, deal, opportunity, campaign, pipeline, stage, project, task,
      issue, repo, repository, package, module, file, folder, directory, attachment, document, article, template, form,
      report, table, column, database, app, application, service, integration, workspace, mailbox, channel, group, team,
      role, permission, tag, label, category, segment, list, queue, event, job, workflow, rule, macro, trigger, model,
      tool, function, device, bot, course, domain, site, license, feature, webhook, book, movie, recipe, benefit,
      department

# Keys that only wrap what their parent or their tool names.
wrappers: >-
  data, item, result, record, row, entry, entries, value, node, edge, hit, source, resource, property, properties,
  attribute, metadata, field, custom field, custom attribute, trait, detail, info, information, payload, response,
  output, content, structured content, embedded, object, match, matches, personal, basic, demographic, text, body

# In a record such as {"name": "ssn", "value": "..."}, the label's value is read as the key of the other.
pairs:
  labels: name, key, field, field name, display name, label, type, system, attribute, property, question, title, id
  values: value, val, answer, field value, value string, string value, text value, display value

# Under a key such as `photo`, `phones` or `dob`, these hold the value itself. Others, such as `width`, do not.
holders: value, data, text, string, name, number, url, uri, handle, day, month, year, small, medium, large, original

# Words that may stand before or after a term, and leave its meaning as it is.
qualifiers: >-
  value, number, num, nbr, nr, no, numero, code, text, string, str, name, line, detail, info, information, data, list,
  url, uri, link, handle, full, short, long, raw, plain, html, formatted, normalized, display, masked, hashed, hash,
  encrypted, primary, secondary, alternate, alternative, alt, other, additional, main, default, preferred, legal,
  current, previous, old, new, original, former, first, last, latest, home, work, personal, private, internal, public,
  direct, daytime, evening, day, month, year, date, time, annual, monthly, weekly, yearly, hourly, total, amount, cent,
  usd, eur, gbp, kg, lb, cm, in, iso, level, extension, ext, digit, suffix, prefix, kana, kanji, local, native,
  international, national, small, large, thumbnail, thumb, remaining, available, used, one, two, three, c, hs, my, of,
  the, de, del, di, do, da, or, and, stripped, rich, history, front, back, txt, description, term, shared, reason, plus,
  effective, on, markdown, plaintext

# A key that ends so holds nothing personal.
harmless: >-
  id, uuid, guid, uid, gid, sid, ref, pk, fk, slug, etag, version, revision, type, kind, object, resource type,
  typename, schema, status, count, size, length, index, offset, limit, page, cursor, has more, total count, created,
  updated, modified, deleted, archived, changed, synced, edited, issued, expires, at, timestamp, ts, ttl, last updated,
  creation date, creation time, create date, create time, update time, creation, recorded, duration, width, comparator,
  unit, language, enabled, disabled, active, verified, confirmed, validated, valid, required, provided, allowed,
  supported, visible, visibility, opt in, opt out, optout, consent, subscribed, bounced, sent, opened, clicked, flag,
  mode, method, format, policy, setting, config, configuration, option, preference, strength meter, currency,
  currency code, locale, timezone, time zone, tz, color, colour, icon, logo, priority, severity, rank, sort, scope, use,
  system, error, warning, href, self, path, pagination, paging, meta, check, verification, frequency, interval, period,
  provider, domain, protocol, page token, next token, continuation token, sync token, pagination token,
  idempotency token, input token, output token, prompt token, completion token, total token, max token, public key,
  publishable key, idempotency key, filename, hostname, microphone, headphone, smartphone, load balance, release note,
  secret name, key name, arn, dial code, calling code, phone country code, extension url, value set, unit of measure,
  reference, gravatar id, avatar hash, reported, received, last login, label, calendar date, time spent, vat number,
  indicator, shipping line, result code, cart token, checkout token, token used, primary key, foreign key, sort key,
  cache key, tag, message time, pre note date, transaction number, voucher number, message id, threshold

# Nor does one that starts so, unless it is of health or beliefs.
harmless starts: is, has, can, allow, require, show, hide, enable, max, maximum, min, minimum, count, avg

# Values that say nothing of anybody.
blanks: >-
  null, none, nil, nan, n/a, na, unknown, undefined, unspecified, not provided, not set, not available, redacted,
  hidden, true, false, active, inactive, open, closed, pending, enabled, disabled, draft, archived, deleted, suspended,
  completed, failed, succeeded, success, approved, cancelled, canceled, verified, unverified, ok, system, anonymous,
  required, optional, string, str, int, integer, bool, boolean, float, text, varchar, date, datetime, number

# Mailboxes that are nobody's own.
roles: >-
  info, support, help, helpdesk, sales, contact, hello, office, billing, accounts, invoices, orders, service, team,
  noreply, no-reply, donotreply, do-not-reply, notifications, alerts, news, newsletter, marketing, press, careers, jobs,
  security, privacy, legal, abuse, postmaster, webmaster, mailer-daemon, git

# A value such as `Maria Keller` is a name wherever it stands alone, unless its record is about a thing.
given names: >-
  aaron, abdul, adam, adrian, ahmad, ahmed, aisha, akira, alan, albert, alejandro, alex, alexander, alexandra, ali,
  alice, alicia, amanda, amara, amelia, amina, amir, amit, amy, ana, ananya, anders, andre, andrea, andreas, andrew,
  angela, anil, anita, ann, anna, anne, anthony, antonio, arjun, arthur, ashley, astrid, barbara, ben, benjamin, beth,
  betty, bob, brandon, brenda, brian, bruno, camila, carl, carla, carlos, carmen, carol, caroline, catherine, charles,
  chen, chloe, chris, christina, christine, christopher, claire, clara, claudia, cynthia, dan, dana, daniel, daniela,
  dave, david, deborah, deepak, dennis, diana, diego, dmitri, donald, donna, dorothy, douglas, eduardo, edward, elena,
  elizabeth, ella, ellen, emeka, emily, emma, eric, erik, erin, ethan, eva, fatima, felix, fernando, fiona, francesca,
  francisco, frank, gabriel, gabriela, gary, george, giovanni, giulia, giuseppe, greg, gregory, hana, hannah, hans,
  harry, hassan, heather, helen, henry, hiroshi, hugo, ian, ibrahim, igor, ines, ingrid, irina, isaac, isabel, isabella,
  ivan, jack, jacob, jamal, james, jane, janet, jason, javier, jean, jeff, jeffrey, jennifer, jeremy, jessica, jim,
  joan, joao, joe, johan, johannes, john, jonas, jonathan, jorge, jose, joseph, joshua, juan, judith, julia, julie,
  justin, karen, karim, karl, kate, katherine, kathleen, keith, kelly, kenji, kenneth, kevin, kim, kimberly, klaus,
  kofi, kwame, kyle, larry, lars, laura, lauren, layla, leila, lena, leo, liam, linda, lisa, luca, lucas, lucia, lucy,
  luis, lukas, manuel, marc, marco, marcus, margaret, maria, marie, mario, marta, martha, martin, mary, mateo, matt,
  matthew, maya, megan, mehmet, mei, melissa, mia, michael, michelle, miguel, mike, mohamed, mohammad, mohammed, monica,
  muhammad, mustafa, nadia, nancy, naomi, natalia, natalie, nathan, neha, nicholas, nicolas, nicole, nina, noah, nora,
  olga, oliver, olivia, omar, oscar, pablo, pamela, patricia, patrick, paul, paula, pedro, peter, philip, pierre, piotr,
  priya, rachel, rafael, rahul, raj, rajesh, ravi, raymond, rebecca, ricardo, richard, robert, roberto, roger, ronald,
  rosa, ruth, ryan, sam, samantha, samuel, sandra, sanjay, sara, sarah, scott, sean, sebastian, sergei, sergio, sharon,
  simon, sofia, sophia, sophie, stefan, stephanie, stephen, steve, steven, susan, sven, tariq, teresa, thomas, tim,
  timothy, tom, tomas, tyler, valentina, victor, vikram, vincent, walter, wei, william, yuki, yusuf, zainab, zoe
