SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

SET default_tablespace = '';

SET default_table_access_method = heap;

CREATE TABLE public.accounts (
    id bigint NOT NULL,
    owner text NOT NULL,
    kind text NOT NULL,
    url text NOT NULL,
    workspace text NOT NULL,
    store text NOT NULL,
    user_peer text NOT NULL,
    claim text NOT NULL
);

CREATE SEQUENCE public.accounts_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;

ALTER SEQUENCE public.accounts_id_seq OWNED BY public.accounts.id;

CREATE TABLE public.alembic_version (
    version_num text NOT NULL
);

CREATE TABLE public.clients (
    id text NOT NULL,
    details json NOT NULL,
    saved_at double precision NOT NULL,
    fresh_until double precision,
    approved boolean NOT NULL
);

CREATE TABLE public.credentials (
    id text NOT NULL,
    owner text NOT NULL,
    sealed text NOT NULL,
    refused boolean NOT NULL,
    created_at double precision NOT NULL
);

CREATE TABLE public.entries (
    account_id bigint NOT NULL,
    kind text NOT NULL,
    public_id text NOT NULL,
    role text NOT NULL,
    peer text NOT NULL,
    content text NOT NULL,
    digest text NOT NULL,
    created_at double precision NOT NULL,
    session text,
    thread text,
    agent text,
    source_id text,
    reply_to bigint,
    metadata json,
    remote_id text,
    forgotten_at double precision,
    id bigint NOT NULL
);

CREATE SEQUENCE public.entries_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;

ALTER SEQUENCE public.entries_id_seq OWNED BY public.entries.id;

CREATE TABLE public.entry_terms (
    rowid bigint NOT NULL,
    terms text NOT NULL
);

CREATE TABLE public.grants (
    id text NOT NULL,
    owner text NOT NULL,
    kind text NOT NULL,
    name text NOT NULL,
    scope text NOT NULL,
    created_at double precision NOT NULL,
    audience text,
    client_id text,
    credential_id text
);

CREATE TABLE public.lanes (
    account_id bigint NOT NULL,
    name text NOT NULL,
    urgency double precision NOT NULL,
    holder text,
    busy_since double precision NOT NULL,
    busy_until double precision NOT NULL,
    stalls integer NOT NULL
);

CREATE TABLE public.notes (
    account_id bigint NOT NULL,
    key text NOT NULL,
    value json NOT NULL,
    updated_at double precision NOT NULL
);

CREATE TABLE public.outbox (
    account_id bigint NOT NULL,
    lane text NOT NULL,
    action text NOT NULL,
    payload json NOT NULL,
    queued_at double precision NOT NULL,
    entry_id bigint,
    state text NOT NULL,
    failures integer NOT NULL,
    attempted_at double precision,
    missed_at double precision,
    error text,
    id bigint NOT NULL
);

CREATE SEQUENCE public.outbox_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;

ALTER SEQUENCE public.outbox_id_seq OWNED BY public.outbox.id;

CREATE TABLE public.owners (
    name text NOT NULL,
    settings json NOT NULL
);

CREATE TABLE public.sessions (
    account_id bigint NOT NULL,
    name text NOT NULL,
    kind text NOT NULL,
    group_name text,
    user_prefix text,
    joined json,
    hides_messages boolean NOT NULL,
    forgotten_at double precision,
    purging boolean NOT NULL
);

CREATE TABLE public.tickets (
    key text NOT NULL,
    value json NOT NULL,
    expires_at double precision
);

CREATE TABLE public.tokens (
    digest text NOT NULL,
    grant_id text NOT NULL,
    kind text NOT NULL,
    scope text NOT NULL,
    expires_at double precision,
    details json,
    spent_at double precision
);

ALTER TABLE ONLY public.accounts ALTER COLUMN id SET DEFAULT nextval('public.accounts_id_seq'::regclass);

ALTER TABLE ONLY public.entries ALTER COLUMN id SET DEFAULT nextval('public.entries_id_seq'::regclass);

ALTER TABLE ONLY public.outbox ALTER COLUMN id SET DEFAULT nextval('public.outbox_id_seq'::regclass);

INSERT INTO public.accounts VALUES (1, '', 'home', '', '', '', '', '');
INSERT INTO public.accounts VALUES (2, '', 'pending', 'http://127.0.0.1:24817', 'home', '', '', '79e0dfd215281402400a765c30593900');
INSERT INTO public.accounts VALUES (3, '', 'pending', 'http://127.0.0.1:24817', 'home', '', '*', '79e0dfd215281402400a765c30593900');
INSERT INTO public.accounts VALUES (5, '', 'honcho', 'http://127.0.0.1:24817', 'home', 'http://127.0.0.1:24817 home 2027-01-04T11:51:47.706336Z', 'dana', '');
INSERT INTO public.accounts VALUES (6, '', 'held', '', '', 'honcho', '', '/home/dana/code/vendor');
INSERT INTO public.accounts VALUES (9, 'account-29f9cb11ce9941f4b95826bd7315225d', 'home', '', '', '', '', '');
INSERT INTO public.accounts VALUES (10, 'account-29f9cb11ce9941f4b95826bd7315225d', 'honcho', 'http://127.0.0.1:24817', 'team', 'http://127.0.0.1:24817 team 2027-01-04T11:52:26.316652Z', 'lee', '');
INSERT INTO public.accounts VALUES (11, '', 'honcho', 'http://127.0.0.1:24817', 'scratch', 'http://127.0.0.1:24817 scratch 2027-01-04T11:52:09.677646Z', 'dana', '');
INSERT INTO public.accounts VALUES (12, '', 'local', '', 'home', '', 'dana', '');

INSERT INTO public.alembic_version VALUES ('0001');

INSERT INTO public.clients VALUES ('acd1ee3b-3c6d-40bc-aaa3-ec5e26f71e0b', '{"id": "acd1ee3b-3c6d-40bc-aaa3-ec5e26f71e0b", "name": "Miso", "redirect_uris": ["https://host.test/callback"], "scope": "read write", "secret_digest": null}', 1799063540.9551682, NULL, true);
INSERT INTO public.clients VALUES ('38bf9d4d-eb74-486a-aba6-52957b36e9ac', '{"id": "38bf9d4d-eb74-486a-aba6-52957b36e9ac", "name": "Latecomer", "redirect_uris": ["https://host.test/callback"], "scope": "read write", "secret_digest": "ce30f64001918f1194f56c83944f501c4c06b943a6aa09884b1672ea1a8c192c"}', 1799063541.3063452, NULL, true);
INSERT INTO public.clients VALUES ('be125d72-f3c5-4213-836b-c24f34afa0ae', '{"id": "be125d72-f3c5-4213-836b-c24f34afa0ae", "name": "Never approved", "redirect_uris": ["https://host.test/callback"], "scope": "read write", "secret_digest": null}', 1799063541.4172885, NULL, false);
INSERT INTO public.clients VALUES ('6268db4b-774c-43f7-9d73-680392695a1c', '{"id": "6268db4b-774c-43f7-9d73-680392695a1c", "name": "Lee''s app", "redirect_uris": ["https://host.test/callback"], "scope": "read write", "secret_digest": null}', 1799063546.0308888, NULL, true);

INSERT INTO public.credentials VALUES ('1d65fc5281d4f7d759c86961af6962ba', 'account-29f9cb11ce9941f4b95826bd7315225d', 'gAAAAABrO4f6H5iiJ3LFIMQiRY4wVvaPAoOXDuBjAy014-u_GOL2h9KCDQNFaOKjlTrcmPuMVASVcETkzTKr_q6yyIMs-apVl9q8ye7MmZkmyJzVMDOLIV6eKYgOdEeeCBHuq242StuASKSYqBV4CYYmnhIsLukyow==', false, 1799063546.326047);

INSERT INTO public.entries VALUES (2, 'message', 'm_cpg5gepgpvll', 'user', 'user', 'Under another key I mentioned narwhals', '6887e4f2f11925be3e6392b0', 1799063507.2391574, 'user-attic', 'user-attic', 'miso', NULL, NULL, NULL, NULL, NULL, 1);
INSERT INTO public.entries VALUES (2, 'message', 'm_dbtjuv4mjsax', 'agent', 'miso', 'Noted', '3af0f1b366087af828cd39c1', 1799063507.2391574, 'user-attic', 'user-attic', 'miso', NULL, 1, NULL, NULL, NULL, 2);
INSERT INTO public.entries VALUES (3, 'message', 'm_gkagf554aa47', 'agent', 'kim', 'Kim whittles spoons', '78aca5ef19dd1898830e77e9', 1799063507.551875, 'direct', 'direct', NULL, NULL, NULL, NULL, NULL, NULL, 3);
INSERT INTO public.entries VALUES (5, 'pin', 'p_7hcaw2r565vh', 'user', 'dana', 'Keep answers short', 'cdb12666f52127358a69f050', 1799063509.0274215, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 4);
INSERT INTO public.entries VALUES (5, 'message', 'm_tg7wh7glcy4f', 'user', 'dana', 'My sister is called Ottoline', '1e4fc7cc8967c602e9096c54', 1799063510.266017, 'miso-chat-2027-01-04', 'miso-chat', 'miso', NULL, NULL, NULL, NULL, NULL, 5);
INSERT INTO public.entries VALUES (5, 'message', 'm_22prbxitcxdc', 'agent', 'miso', 'Noted', '3af0f1b366087af828cd39c1', 1799063510.266017, 'miso-chat-2027-01-04', 'miso-chat', 'miso', NULL, 5, NULL, NULL, NULL, 6);
INSERT INTO public.entries VALUES (5, 'message', 'm_wkkbg5wsle5c', 'user', 'dana', 'I keep bees in 日本', 'b56a99a3157eba149bbb1b7f', 1799063510.341983, 'miso-conv-main', 'miso-conv-main', 'miso', 'm1', NULL, NULL, NULL, NULL, 7);
INSERT INTO public.entries VALUES (5, 'message', 'm_h32wwxfrrpwx', 'agent', 'miso', 'How many hives?', '80ad160e56316129d172d87c', 1799063510.341983, 'miso-conv-main', 'miso-conv-main', 'miso', 'm1', 7, NULL, NULL, NULL, 8);
INSERT INTO public.entries VALUES (5, 'message', 'm_43g6cvj5s6bz', 'user', 'dana', '', '54fbf6a1c7882be2f73fcd09', 1799063510.5667205, 'miso-conv-gone', 'miso-conv-gone', 'miso', NULL, NULL, NULL, NULL, 1799063511.8116772, 13);
INSERT INTO public.entries VALUES (5, 'message', 'm_r335nbsdy2xn', 'agent', 'miso', '', '3af0f1b366087af828cd39c1', 1799063510.5667205, 'miso-conv-gone', 'miso-conv-gone', 'miso', NULL, 13, NULL, NULL, 1799063511.8116772, 14);
INSERT INTO public.entries VALUES (5, 'message', 'm_uj2xrwdumn2s', 'user', 'dana', 'Seven hives', 'c7fb450e7f60e2c50766720c', 1799063510.5065823, 'miso-conv-main', 'miso-conv-main', 'miso', NULL, NULL, NULL, NULL, NULL, 11);
INSERT INTO public.entries VALUES (5, 'message', 'm_zh6j4gtyc3oi', 'agent', 'miso', 'A fine apiary', '34574edb4e5b95a8c57fcf2e', 1799063510.5065823, 'miso-conv-main', 'miso-conv-main', 'miso', NULL, 11, NULL, NULL, NULL, 12);
INSERT INTO public.entries VALUES (5, 'message', 'm_ljjcxl57em75', 'user', 'dana', 'Starting afresh with origami', '6199d48b8925fddee048019c', 1799063512.967766, 'miso-conv-gone-r2', 'miso-conv-gone', 'miso', NULL, NULL, NULL, NULL, NULL, 50);
INSERT INTO public.entries VALUES (5, 'message', 'm_louzxkzj6yb4', 'agent', 'miso', 'Noted', '3af0f1b366087af828cd39c1', 1799063512.967766, 'miso-conv-gone-r2', 'miso-conv-gone', 'miso', NULL, 50, NULL, NULL, NULL, 51);
INSERT INTO public.entries VALUES (5, 'message', 'm_fbpiitd7im23', 'agent', 'miso', 'Drizzle until noon', 'ee3f815e9f56103ceab894b8', 1799063510.6652255, 'miso-routine-morning-brief-2027-01-04', 'miso-routine-morning-brief', 'miso', NULL, NULL, NULL, NULL, NULL, 17);
INSERT INTO public.entries VALUES (5, 'message', 'm_a77w5cue2o6m', 'user', 'dana', 'Book the funicular', '3faad22f72e0a4caaf5240f4', 1773480600, 'trip', 'trip', NULL, NULL, NULL, '{"mood": "keen"}', NULL, NULL, 53);
INSERT INTO public.entries VALUES (5, 'message', 'm_o56ppq5nosqa', 'user', 'dana', '', 'a8b0e0a9a8f594aeb36ba302', 1799063510.6273549, 'miso-conv-doomed', 'miso-conv-doomed', 'miso', NULL, NULL, NULL, NULL, 1799063570.1802502, 15);
INSERT INTO public.entries VALUES (5, 'message', 'm_57lwjk3g7xw5', 'user', 'dana', 'Call yourself something else', '9e033b0a76f61da38c203877', 1799063510.7931716, 'pip-conv-pip', 'pip-conv-pip', 'pip', NULL, NULL, NULL, NULL, NULL, 21);
INSERT INTO public.entries VALUES (5, 'message', 'm_pvckn4akdn26', 'agent', 'pip', 'Noted', '3af0f1b366087af828cd39c1', 1799063510.7931716, 'pip-conv-pip', 'pip-conv-pip', 'pip', NULL, 21, NULL, NULL, NULL, 22);
INSERT INTO public.entries VALUES (5, 'fact', 'f_5bnyhjjajd4p', 'user', 'dana', 'Drinks oolong', '8107eb30a41b18a2b46e577b', 1799063510.728373, 'miso-conv-main', NULL, NULL, NULL, NULL, NULL, '255YK37cxqttC20P92crp', NULL, 19);
INSERT INTO public.entries VALUES (5, 'message', 'm_3ppfzodf4zed', 'user', 'dana', 'We are reading Middlemarch', '3ede560d92da281af84215ed', 1799063510.8784833, 'group-book-club-2027-01-04', 'group-book-club', 'miso', NULL, NULL, NULL, NULL, NULL, 23);
INSERT INTO public.entries VALUES (5, 'message', 'm_xhry5whkv47d', 'agent', 'miso', 'Noted', '3af0f1b366087af828cd39c1', 1799063510.8784833, 'group-book-club-2027-01-04', 'group-book-club', 'miso', NULL, 23, NULL, NULL, NULL, 24);
INSERT INTO public.entries VALUES (5, 'message', 'm_6zaelibw3722', 'user', 'dana', 'Next month is Persuasion', 'b44c361271b6e30adfe942eb', 1799063510.9061794, 'group-book-club-b1', 'group-book-club-b1', 'miso', NULL, NULL, NULL, NULL, NULL, 25);
INSERT INTO public.entries VALUES (5, 'message', 'm_5ahplw7wljlb', 'agent', 'miso', 'Noted', '3af0f1b366087af828cd39c1', 1799063510.9061794, 'group-book-club-b1', 'group-book-club-b1', 'miso', NULL, 25, NULL, NULL, NULL, 26);
INSERT INTO public.entries VALUES (5, 'message', 'm_wv4ssm2asphh', 'user', 'dana', 'The boiler needs a gasket', '82b244e40ff675f1e0464561', 1799063510.947044, 'group-family-2027-01-04', 'group-family', 'miso', NULL, NULL, NULL, NULL, NULL, 27);
INSERT INTO public.entries VALUES (5, 'message', 'm_orp5tx7vb4ny', 'agent', 'miso', 'Noted', '3af0f1b366087af828cd39c1', 1799063510.947044, 'group-family-2027-01-04', 'group-family', 'miso', NULL, 27, NULL, NULL, NULL, 28);
INSERT INTO public.entries VALUES (5, 'message', 'm_qxuew3kgh7vo', 'user', 'dana', 'The surprise is a piñata', 'b4e80ac1860fc583c7ce03a1', 1799063510.983632, 'group-family-2027-01-04', 'group-family', 'miso', NULL, NULL, NULL, NULL, NULL, 29);
INSERT INTO public.entries VALUES (5, 'message', 'm_6izo363pweys', 'agent', 'miso', 'Noted', '3af0f1b366087af828cd39c1', 1799063510.983632, 'group-family-2027-01-04', 'group-family', 'miso', NULL, 29, NULL, NULL, NULL, 30);
INSERT INTO public.entries VALUES (5, 'message', 'm_aivlhygblksw', 'user', 'dana', 'Our mascot is an axolotl', '7471fcf8ddf13adcdf20019c', 1799063511.019271, 'group-team-t1', 'group-team-t1', 'miso', NULL, NULL, NULL, NULL, NULL, 31);
INSERT INTO public.entries VALUES (5, 'message', 'm_45lemphnuc7v', 'agent', 'miso', 'Noted', '3af0f1b366087af828cd39c1', 1799063511.019271, 'group-team-t1', 'group-team-t1', 'miso', NULL, 31, NULL, NULL, NULL, 32);
INSERT INTO public.entries VALUES (5, 'message', 'm_wdq4bgatqtqm', 'user', 'dana', 'Our mascot is a pangolin', '59f845907bb44789e0f064a9', 1799063511.0589263, 'group-team-t2', 'group-team-t2', 'miso', NULL, NULL, NULL, NULL, NULL, 33);
INSERT INTO public.entries VALUES (5, 'message', 'm_6f77wctl3qcf', 'agent', 'miso', 'Noted', '3af0f1b366087af828cd39c1', 1799063511.0589263, 'group-team-t2', 'group-team-t2', 'miso', NULL, 33, NULL, NULL, NULL, 34);
INSERT INTO public.entries VALUES (5, 'message', 'm_b2qriktaslwy', 'user', 'dana', 'Bring a spare carabiner', '0d97523b34f820471cc400f9', 1799063511.0881925, 'group-climbing-crew-2027-01-04', 'group-climbing-crew', 'miso', NULL, NULL, NULL, NULL, NULL, 35);
INSERT INTO public.entries VALUES (5, 'message', 'm_gz72jiyap2fs', 'agent', 'miso', 'Noted', '3af0f1b366087af828cd39c1', 1799063511.0881925, 'group-climbing-crew-2027-01-04', 'group-climbing-crew', 'miso', NULL, 35, NULL, NULL, NULL, 36);
INSERT INTO public.entries VALUES (5, 'message', 'm_rfqt7zpkkbjt', 'guest', 'guest-ravi', 'I will bring flapjacks', '3f8be043627ca8f891ae71f9', 1799063511.12034, 'group-book-club-2027-01-04', 'group-book-club', 'miso', NULL, NULL, NULL, NULL, NULL, 37);
INSERT INTO public.entries VALUES (5, 'message', 'm_tnu67cx7jwdi', 'agent', 'miso', 'Noted', '3af0f1b366087af828cd39c1', 1799063511.12034, 'group-book-club-2027-01-04', 'group-book-club', 'miso', NULL, 37, NULL, NULL, NULL, 38);
INSERT INTO public.entries VALUES (5, 'message', 'm_wwjzsql33gwr', 'user', 'dana', 'The planner uses trellises', 'cfb186738171a2b904df0d43', 1799063511.16533, 'dana-garden', 'dana-garden', 'miso', NULL, NULL, NULL, NULL, NULL, 40);
INSERT INTO public.entries VALUES (5, 'message', 'm_ru5afs2cuyi3', 'agent', 'miso', 'Noted', '3af0f1b366087af828cd39c1', 1799063511.16533, 'dana-garden', 'dana-garden', 'miso', NULL, 40, NULL, NULL, NULL, 41);
INSERT INTO public.entries VALUES (5, 'message', 'm_ow256mbgsjyz', 'user', 'dana', 'This api is written in Erlang', 'f3a3b4ce7505d1edb3dbeb52', 1799063511.1850426, 'dana-api', 'dana-api', 'miso', NULL, NULL, NULL, NULL, NULL, 42);
INSERT INTO public.entries VALUES (5, 'message', 'm_xpm5a2uxknsd', 'agent', 'miso', 'Noted', '3af0f1b366087af828cd39c1', 1799063511.1850426, 'dana-api', 'dana-api', 'miso', NULL, 42, NULL, NULL, NULL, 43);
INSERT INTO public.entries VALUES (5, 'message', 'm_s7uk2ur3qskz', 'user', 'dana', 'This api bills in zlotys', '5757b9caef51963346751943', 1799063511.2113557, 'dana-api', 'dana-api', 'miso', NULL, NULL, NULL, NULL, NULL, 44);
INSERT INTO public.entries VALUES (5, 'message', 'm_ncntltltiwfo', 'user', 'dana', '', 'c47aa5008e4de3c5173fc84a', 1799063510.4176066, 'miso-conv-main', 'miso-conv-main', 'miso', 'm2', NULL, NULL, NULL, 1799063511.7778995, 9);
INSERT INTO public.entries VALUES (5, 'message', 'm_kgrmu3azjlcw', 'agent', 'miso', 'Noted', '3af0f1b366087af828cd39c1', 1799063511.2113557, 'dana-api', 'dana-api', 'miso', NULL, 44, NULL, NULL, NULL, 45);
INSERT INTO public.entries VALUES (5, 'message', 'm_ggrsb7fhijb7', 'agent', 'miso', '', '80a90d0d525c06e837dc06a2', 1799063510.4176066, 'miso-conv-main', 'miso-conv-main', 'miso', 'm2', 9, NULL, NULL, 1799063511.7778995, 10);
INSERT INTO public.entries VALUES (5, 'fact', 'f_ovhzwra55nlu', 'user', 'dana', '', 'eb786914936bba75e2f02a4e', 1799063510.6933384, 'miso-conv-main', NULL, NULL, NULL, NULL, NULL, 'FH5ECNF_5I-Ypa2DVpJS6', 1799063513.0116916, 18);
INSERT INTO public.entries VALUES (12, 'message', 'm_o7viyl3e4ypp', 'user', 'dana', 'In local mode I grew kumquats', '1fcdaa0e310f305dbfd8dc86', 1799063565.007357, 'miso-conv-local', 'miso-conv-local', 'miso', NULL, NULL, NULL, NULL, NULL, 68);
INSERT INTO public.entries VALUES (5, 'fact', 'f_fie4qbf7ve5s', 'user', 'dana', 'Bike is green', '40339e96a9400e1bd52d1d56', 1799063513.0161805, 'miso-conv-main', NULL, NULL, NULL, NULL, NULL, 'Mm4a2qDWnLvBRa7Z3XfJA', NULL, 52);
INSERT INTO public.entries VALUES (5, 'message', 'm_fuzepejwoc5n', 'user', 'dana', 'The cart needs coupons', '818bf085bc54708d863a8848', 1799063526.8890798, 'dana-shop', 'dana-shop', 'pi', 'p1', NULL, NULL, NULL, NULL, 54);
INSERT INTO public.entries VALUES (5, 'message', 'm_hnk7ct37wsto', 'agent', 'pi', 'Coupons added', '062f82552eb82ae8fd6a724b', 1799063526.8890798, 'dana-shop', 'dana-shop', 'pi', 'p1', 54, NULL, NULL, NULL, 55);
INSERT INTO public.entries VALUES (12, 'message', 'm_jwuxsefi4bmo', 'agent', 'miso', 'Noted', '3af0f1b366087af828cd39c1', 1799063565.007357, 'miso-conv-local', 'miso-conv-local', 'miso', NULL, 68, NULL, NULL, NULL, 69);
INSERT INTO public.entries VALUES (5, 'message', 'm_rc572rzcs7rj', 'user', 'dana', 'These mittens never arrived', '99af4c9ad09428a6b0df912a', 1799063566.4697607, 'miso-conv-lost', 'miso-conv-lost', 'miso', NULL, NULL, NULL, NULL, NULL, 72);
INSERT INTO public.entries VALUES (10, 'message', 'm_kz6sxdpsgxl3', 'user', 'lee', 'Lee also tunes ocarinas', 'b3a9c0babc7a585d38c90611', 1799063546.5420384, 'lee-s-app-conv-lee', 'lee-s-app-conv-lee', 'lee-s-app', NULL, NULL, NULL, NULL, NULL, 66);
INSERT INTO public.entries VALUES (10, 'message', 'm_oe3mvswl3ulf', 'agent', 'lee-s-app', 'Noted', '3af0f1b366087af828cd39c1', 1799063546.5420384, 'lee-s-app-conv-lee', 'lee-s-app-conv-lee', 'lee-s-app', NULL, 66, NULL, NULL, NULL, 67);
INSERT INTO public.entries VALUES (5, 'message', 'm_a57miyqjpeq7', 'user', 'dana', 'The model overfits on penguins', '23ffef870d3cba2fa0e96e77', 1799063511.229901, 'dana-model-r2', 'dana-model-r2', 'miso', NULL, NULL, NULL, NULL, NULL, 46);
INSERT INTO public.entries VALUES (5, 'message', 'm_uaj7wspkz3ct', 'agent', 'miso', 'Noted', '3af0f1b366087af828cd39c1', 1799063511.229901, 'dana-model-r2', 'dana-model-r2', 'miso', NULL, 46, NULL, NULL, NULL, 47);
INSERT INTO public.entries VALUES (5, 'message', 'm_zvcgvfjutla4', 'user', 'dana', 'The cart needs coupons', '818bf085bc54708d863a8848', 1799063526.8890798, 'dana-shop-fork-16367aacb6', 'dana-shop-16367aacb6', 'pi', 'p1', NULL, NULL, NULL, NULL, 56);
INSERT INTO public.entries VALUES (5, 'message', 'm_bvzyrkz54nw4', 'agent', 'pi', 'Coupons added', '062f82552eb82ae8fd6a724b', 1799063526.8890798, 'dana-shop-fork-16367aacb6', 'dana-shop-16367aacb6', 'pi', 'p1', 56, NULL, NULL, NULL, 57);
INSERT INTO public.entries VALUES (5, 'message', 'm_awaae2yrjkl2', 'user', 'dana', 'Over HTTP I mentioned gondolas', '18152e8aeac939002cf78629', 1799063541.7605562, 'miso-conv-web', 'miso-conv-web', 'miso', NULL, NULL, NULL, NULL, NULL, 62);
INSERT INTO public.entries VALUES (5, 'message', 'm_xa6ask6wq4oe', 'agent', 'miso', 'Noted', '3af0f1b366087af828cd39c1', 1799063541.7605562, 'miso-conv-web', 'miso-conv-web', 'miso', NULL, 62, NULL, NULL, NULL, 63);
INSERT INTO public.entries VALUES (5, 'message', 'm_wm6st6tuy3mi', 'user', 'dana', 'Honcho rejected these gherkins', '1ea734000e226bd0e03a8a99', 1799063566.2340608, 'miso-conv-rejected', 'miso-conv-rejected', 'miso', NULL, NULL, NULL, NULL, NULL, 70);
INSERT INTO public.entries VALUES (5, 'message', 'm_gohwzagwlhci', 'user', 'dana', 'These walnuts were turned away', '81c2bf6a4ac95a3357a39fb7', 1799063566.517971, 'miso-conv-waiting', 'miso-conv-waiting', 'miso', NULL, NULL, NULL, NULL, NULL, 73);
INSERT INTO public.entries VALUES (5, 'message', 'm_kprcybnhclkm', 'user', 'dana', 'These radishes wait their turn', '1598a21e54498122b938402f', 1799063568.5420966, 'miso-conv-waiting', 'miso-conv-waiting', 'miso', NULL, NULL, NULL, NULL, NULL, 74);
INSERT INTO public.entries VALUES (5, 'message', 'm_2yqtni4j6jkd', 'agent', 'miso', 'So does this', '22eb65cca0b10cb8a95df355', 1799063568.5420966, 'miso-conv-waiting', 'miso-conv-waiting', 'miso', NULL, 74, NULL, NULL, NULL, 75);
INSERT INTO public.entries VALUES (5, 'message', 'm_gnrpwcuhvzop', 'user', 'dana', 'Chapter one. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. The lighthouse keeper counted waves. Finis.', 'd528d79e7688f9cc26d6f569', 1799063568.5523071, 'miso-conv-lost', 'miso-conv-lost', 'miso', NULL, NULL, NULL, NULL, NULL, 76);
INSERT INTO public.entries VALUES (5, 'message', 'm_56cdvkixfyld', 'agent', 'miso', 'Noted', '3af0f1b366087af828cd39c1', 1799063568.5523071, 'miso-conv-lost', 'miso-conv-lost', 'miso', NULL, 76, NULL, NULL, NULL, 77);
INSERT INTO public.entries VALUES (5, 'fact', 'f_fbv4perkpi5m', 'user', 'dana', '', '77c1c1bdc15dc9c55819d1d2', 1799063510.7660859, 'miso-conv-main', NULL, NULL, NULL, NULL, NULL, 'm4rnLMSDG0bl4xkL87hU_', 1799063568.6111732, 20);
INSERT INTO public.entries VALUES (5, 'message', 'm_262ef35a3pci', 'agent', 'miso', '', '3af0f1b366087af828cd39c1', 1799063510.6273549, 'miso-conv-doomed', 'miso-conv-doomed', 'miso', NULL, 15, NULL, NULL, 1799063570.1802502, 16);
INSERT INTO public.entries VALUES (6, 'message', 'm_gpcyh55sraat', 'user', 'dana', 'The vendor ships marzipan', '0d67ae9f8e13fa9ec39cf63f', 1799063511.2496715, 'dana-vendor', 'dana-vendor', 'miso', NULL, NULL, NULL, NULL, NULL, 48);
INSERT INTO public.entries VALUES (6, 'message', 'm_e4gym4bzmppc', 'agent', 'miso', 'Noted', '3af0f1b366087af828cd39c1', 1799063511.2496715, 'dana-vendor', 'dana-vendor', 'miso', NULL, 48, NULL, NULL, NULL, 49);
INSERT INTO public.entries VALUES (5, 'fact', 'f_422yjy444fyg', 'guest', 'guest-ravi', 'Ravi dislikes spoilers', '5a44622ab4c8a730e961e46d', 1799063511.1405277, 'group-book-club-2027-01-04', NULL, NULL, NULL, NULL, NULL, '9lS_uC59TFuCnnScMUU3r', NULL, 39);
INSERT INTO public.entries VALUES (5, 'message', 'm_nhhor3xotelp', 'user', 'dana', 'Try vouchers instead', 'eb55e86d3e25708940e02ab7', 1799063528.1330369, 'dana-shop-fork-16367aacb6', 'dana-shop-16367aacb6', 'pi', 'p2', NULL, NULL, NULL, NULL, 58);
INSERT INTO public.entries VALUES (5, 'message', 'm_xxefjpt3shaz', 'agent', 'pi', 'Vouchers added', '939e424b1ddaddf9304a33e2', 1799063528.1330369, 'dana-shop-fork-16367aacb6', 'dana-shop-16367aacb6', 'pi', 'p2', 58, NULL, NULL, NULL, 59);
INSERT INTO public.entries VALUES (10, 'message', 'm_mpi5hhwf3vtw', 'user', 'lee', 'Lee collects theremins', '58ec31e4405b3f123bbd0af5', 1799063546.431067, 'lee-s-app-conv-lee', 'lee-s-app-conv-lee', 'lee-s-app', NULL, NULL, NULL, NULL, NULL, 64);
INSERT INTO public.entries VALUES (10, 'message', 'm_hmpxy6somzya', 'agent', 'lee-s-app', 'Noted', '3af0f1b366087af828cd39c1', 1799063546.431067, 'lee-s-app-conv-lee', 'lee-s-app-conv-lee', 'lee-s-app', NULL, 64, NULL, NULL, NULL, 65);
INSERT INTO public.entries VALUES (5, 'message', 'm_z5z634q6d6eh', 'user', 'dana', 'These lanterns arrived unacknowledged', '206d1c9ca33e153ece175948', 1799063566.3897846, 'miso-conv-landed', 'miso-conv-landed', 'miso', NULL, NULL, NULL, NULL, NULL, 71);
INSERT INTO public.entries VALUES (5, 'fact', 'f_iaqda6z7mbfi', 'user', 'dana', 'Lives in Porto', '58b1b6821d9856ac44725036', 1799063570.1300511, 'miso-conv-main', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 78);

INSERT INTO public.entry_terms VALUES (67, ' under anoth key i mention narwhal ');
INSERT INTO public.entry_terms VALUES (160, ' note ');
INSERT INTO public.entry_terms VALUES (225, ' kim whittl spoon ');
INSERT INTO public.entry_terms VALUES (322, ' my sister is call ottolin ');
INSERT INTO public.entry_terms VALUES (416, ' note ');
INSERT INTO public.entry_terms VALUES (451, ' i keep bee in 日 日本 本 ');
INSERT INTO public.entry_terms VALUES (561, ' how mani hive ');
INSERT INTO public.entry_terms VALUES (3202, ' start afresh with origami ');
INSERT INTO public.entry_terms VALUES (3296, ' note ');
INSERT INTO public.entry_terms VALUES (704, ' seven hive ');
INSERT INTO public.entry_terms VALUES (801, ' a fine apiari ');
INSERT INTO public.entry_terms VALUES (1125899906845953, ' bike is green ');
INSERT INTO public.entry_terms VALUES (3393, ' book the funicular ');
INSERT INTO public.entry_terms VALUES (1121, ' drizzl until noon ');
INSERT INTO public.entry_terms VALUES (3458, ' the cart need coupon ');
INSERT INTO public.entry_terms VALUES (1125899906843840, ' drink oolong ');
INSERT INTO public.entry_terms VALUES (1346, ' call yourself someth els ');
INSERT INTO public.entry_terms VALUES (1440, ' note ');
INSERT INTO public.entry_terms VALUES (1474, ' we are read middlemarch ');
INSERT INTO public.entry_terms VALUES (1568, ' note ');
INSERT INTO public.entry_terms VALUES (1602, ' next month is persuas ');
INSERT INTO public.entry_terms VALUES (1696, ' note ');
INSERT INTO public.entry_terms VALUES (1730, ' the boiler need a gasket ');
INSERT INTO public.entry_terms VALUES (1824, ' note ');
INSERT INTO public.entry_terms VALUES (1858, ' the surpris is a pinata ');
INSERT INTO public.entry_terms VALUES (1952, ' note ');
INSERT INTO public.entry_terms VALUES (1986, ' our mascot is an axolotl ');
INSERT INTO public.entry_terms VALUES (2080, ' note ');
INSERT INTO public.entry_terms VALUES (2114, ' our mascot is a pangolin ');
INSERT INTO public.entry_terms VALUES (2208, ' note ');
INSERT INTO public.entry_terms VALUES (2242, ' bring a spare carabin ');
INSERT INTO public.entry_terms VALUES (2336, ' note ');
INSERT INTO public.entry_terms VALUES (2370, ' i will bring flapjack @ravi ');
INSERT INTO public.entry_terms VALUES (2464, ' note ');
INSERT INTO public.entry_terms VALUES (1125899906845121, ' ravi dislik spoiler @ravi ');
INSERT INTO public.entry_terms VALUES (2562, ' the planner use trellis ');
INSERT INTO public.entry_terms VALUES (2656, ' note ');
INSERT INTO public.entry_terms VALUES (2691, ' this api is write in erlang ');
INSERT INTO public.entry_terms VALUES (2784, ' note ');
INSERT INTO public.entry_terms VALUES (2818, ' this api bill in zloti ');
INSERT INTO public.entry_terms VALUES (2912, ' note ');
INSERT INTO public.entry_terms VALUES (2946, ' the model overfit on penguin ');
INSERT INTO public.entry_terms VALUES (3040, ' note ');
INSERT INTO public.entry_terms VALUES (3074, ' the vendor ship marzipan ');
INSERT INTO public.entry_terms VALUES (3168, ' note ');
INSERT INTO public.entry_terms VALUES (3552, ' coupon add ');
INSERT INTO public.entry_terms VALUES (3586, ' the cart need coupon ');
INSERT INTO public.entry_terms VALUES (3680, ' coupon add ');
INSERT INTO public.entry_terms VALUES (3713, ' tri voucher instead ');
INSERT INTO public.entry_terms VALUES (3808, ' voucher add ');
INSERT INTO public.entry_terms VALUES (4355, ' in local mode i grow kumquat ');
INSERT INTO public.entry_terms VALUES (4448, ' note ');
INSERT INTO public.entry_terms VALUES (3970, ' over http i mention gondola ');
INSERT INTO public.entry_terms VALUES (4064, ' note ');
INSERT INTO public.entry_terms VALUES (4097, ' lee collect theremin ');
INSERT INTO public.entry_terms VALUES (4192, ' note ');
INSERT INTO public.entry_terms VALUES (4226, ' lee also tune ocarina ');
INSERT INTO public.entry_terms VALUES (4320, ' note ');
INSERT INTO public.entry_terms VALUES (4482, ' honcho reject these gherkin ');
INSERT INTO public.entry_terms VALUES (4546, ' these lantern arriv unacknowledg ');
INSERT INTO public.entry_terms VALUES (4610, ' these mitten never arriv ');
INSERT INTO public.entry_terms VALUES (4674, ' these walnut were turn away ');
INSERT INTO public.entry_terms VALUES (4738, ' these radish wait their turn ');
INSERT INTO public.entry_terms VALUES (4833, ' so doe this ');
INSERT INTO public.entry_terms VALUES (4879, ' chapter one the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave the lighthous keeper count wave fini ');
INSERT INTO public.entry_terms VALUES (4960, ' note ');
INSERT INTO public.entry_terms VALUES (1125899906847617, ' live in porto ');

INSERT INTO public.grants VALUES ('8e7186167276', '', 'token', 'laptop', 'read write', 1799063537.234784, NULL, NULL, NULL);
INSERT INTO public.grants VALUES ('b6fbcc1ff8af', '', 'token', 'reader', 'read', 1799063537.7994044, NULL, NULL, NULL);
INSERT INTO public.grants VALUES ('2f08f2ea0c1b', '', 'oauth', 'Miso', 'read write', 1799063541.2117221, 'https://memory.test/mcp', 'acd1ee3b-3c6d-40bc-aaa3-ec5e26f71e0b', NULL);
INSERT INTO public.grants VALUES ('39bbe7a8ee89', '', 'oauth', 'Latecomer', 'read write', 1799063541.3428597, 'https://memory.test/mcp', '38bf9d4d-eb74-486a-aba6-52957b36e9ac', NULL);
INSERT INTO public.grants VALUES ('df0226c84a15', '', 'browser', 'Browser', 'read write', 1799063541.518374, 'https://memory.test/mcp', NULL, NULL);
INSERT INTO public.grants VALUES ('426265c67e4f', 'account-29f9cb11ce9941f4b95826bd7315225d', 'oauth', 'Lee''s app', 'read write', 1799063546.3363893, 'https://memory.test/mcp', '6268db4b-774c-43f7-9d73-680392695a1c', '1d65fc5281d4f7d759c86961af6962ba');

INSERT INTO public.lanes VALUES (5, 'miso-conv-doomed', 1799063570.1839318, NULL, 1799063590.2414806, 1799063591.8414805, 4);
INSERT INTO public.lanes VALUES (5, 'miso-conv-lost', 1799063568.5593998, NULL, 1799063590.2484257, 1799063600.2484257, 8);
INSERT INTO public.lanes VALUES (5, '~setup', 1799063571.7230604, NULL, 1799063590.2507064, 1799063591.0507064, 3);
INSERT INTO public.lanes VALUES (5, '~facts', 1799063570.1316335, NULL, 1799063590.2514029, 1799063591.8514028, 4);
INSERT INTO public.lanes VALUES (11, '~setup', 1799063548.7443233, NULL, 1799063592.609847, 1799063602.609847, 10);
INSERT INTO public.lanes VALUES (2, 'user-attic', 1799063507.2591472, NULL, 0, 0, 0);
INSERT INTO public.lanes VALUES (3, 'direct', 1799063507.5544808, NULL, 0, 0, 0);
INSERT INTO public.lanes VALUES (5, 'miso-conv-landed', 1799063566.4006996, NULL, 1799063568.5918057, 1799063570.1918056, 4);
INSERT INTO public.lanes VALUES (10, 'lee-s-app-conv-lee', 1799063546.5475128, NULL, 1799063547.494801, 1799063548.294801, 3);
INSERT INTO public.lanes VALUES (5, 'miso-conv-waiting', 1799063568.5463605, NULL, 1799063570.229918, 1799063573.429918, 5);

INSERT INTO public.notes VALUES (1, 'place miso-conv-local', '{"name": "miso-conv-local", "kind": "conversation", "thread": "miso-conv-local", "agent": "miso", "group": null, "project": null, "user_prefix": null}', 1799063565.005832);
INSERT INTO public.notes VALUES (1, 'place user-attic', '{"name": "user-attic", "kind": "project", "thread": "user-attic", "agent": null, "group": null, "project": "/home/dana/code/attic", "user_prefix": "user"}', 1799063507.2389154);
INSERT INTO public.notes VALUES (2, 'latest user-attic miso', '["m_cpg5gepgpvll", "m_dbtjuv4mjsax"]', 1799063507.2620716);
INSERT INTO public.notes VALUES (2, 'last error', '"Honcho is unreachable"', 1799063507.5340295);
INSERT INTO public.notes VALUES (1, 'place miso-chat-2027-01-04', '{"name": "miso-chat-2027-01-04", "kind": "chat", "thread": "miso-chat", "agent": "miso", "group": null, "project": null, "user_prefix": null}', 1799063510.2594707);
INSERT INTO public.notes VALUES (5, 'latest miso-chat miso', '["m_tg7wh7glcy4f", "m_22prbxitcxdc"]', 1799063510.2992363);
INSERT INTO public.notes VALUES (1, 'place miso-conv-main', '{"name": "miso-conv-main", "kind": "conversation", "thread": "miso-conv-main", "agent": "miso", "group": null, "project": null, "user_prefix": null}', 1799063510.3349044);
INSERT INTO public.notes VALUES (1, 'place dana-shop', '{"name": "dana-shop", "kind": "project", "thread": "dana-shop", "agent": null, "group": null, "project": "/home/dana/code/shop", "user_prefix": null}', 1799063526.4179537);
INSERT INTO public.notes VALUES (5, 'latest miso-conv-main miso', '["m_uj2xrwdumn2s", "m_zh6j4gtyc3oi"]', 1799063510.5502994);
INSERT INTO public.notes VALUES (1, 'place miso-conv-gone', '{"name": "miso-conv-gone", "kind": "conversation", "thread": "miso-conv-gone", "agent": "miso", "group": null, "project": null, "user_prefix": null}', 1799063510.5664628);
INSERT INTO public.notes VALUES (1, 'confirmation secret', '"bf708c576e3122f177dbd3ce26009632"', 1799063511.7641997);
INSERT INTO public.notes VALUES (1, 'place miso-conv-doomed', '{"name": "miso-conv-doomed", "kind": "conversation", "thread": "miso-conv-doomed", "agent": "miso", "group": null, "project": null, "user_prefix": null}', 1799063510.6270282);
INSERT INTO public.notes VALUES (5, 'latest miso-conv-doomed miso', '["m_o56ppq5nosqa", "m_262ef35a3pci"]', 1799063510.6355448);
INSERT INTO public.notes VALUES (1, 'place miso-routine-morning-brief-2027-01-04', '{"name": "miso-routine-morning-brief-2027-01-04", "kind": "routine", "thread": "miso-routine-morning-brief", "agent": "miso", "group": null, "project": null, "user_prefix": null}', 1799063510.6645896);
INSERT INTO public.notes VALUES (5, 'latest miso-routine-morning-brief miso', '["m_fbpiitd7im23"]', 1799063510.672637);
INSERT INTO public.notes VALUES (5, 'renamed agents', '{"juniper": "pip", "mochi": "miso"}', 1799063571.7225177);
INSERT INTO public.notes VALUES (1, 'place trip', '{"name": "trip", "kind": "conversation", "thread": "trip", "agent": null, "group": null, "project": null, "user_prefix": null}', 1799063513.601096);
INSERT INTO public.notes VALUES (1, 'place dana-api', '{"name": "dana-api", "kind": "project", "thread": "dana-api", "agent": null, "group": null, "project": "/home/dana/work/api", "user_prefix": null}', 1799063511.2111266);
INSERT INTO public.notes VALUES (5, 'latest dana-api miso', '["m_s7uk2ur3qskz", "m_kgrmu3azjlcw"]', 1799063511.2197354);
INSERT INTO public.notes VALUES (1, 'place pip-conv-pip', '{"name": "pip-conv-pip", "kind": "conversation", "thread": "pip-conv-pip", "agent": "pip", "group": null, "project": null, "user_prefix": null}', 1799063510.7927263);
INSERT INTO public.notes VALUES (5, 'latest pip-conv-pip pip', '["m_57lwjk3g7xw5", "m_pvckn4akdn26"]', 1799063510.7986925);
INSERT INTO public.notes VALUES (1, 'place dana-model-r2', '{"name": "dana-model-r2", "kind": "project", "thread": "dana-model-r2", "agent": null, "group": null, "project": "/home/dana/code/model-r2", "user_prefix": null}', 1799063511.2296305);
INSERT INTO public.notes VALUES (5, 'latest dana-model-r2 miso', '["m_a57miyqjpeq7", "m_uaj7wspkz3ct"]', 1799063511.2325177);
INSERT INTO public.notes VALUES (1, 'place dana-vendor', '{"name": "dana-vendor", "kind": "project", "thread": "dana-vendor", "agent": null, "group": null, "project": "/home/dana/code/vendor", "user_prefix": null}', 1799063511.2494159);
INSERT INTO public.notes VALUES (1, 'place group-book-club-2027-01-04', '{"name": "group-book-club-2027-01-04", "kind": "group", "thread": "group-book-club", "agent": null, "group": "book-club", "project": null, "user_prefix": null}', 1799063510.8777359);
INSERT INTO public.notes VALUES (1, 'place group-book-club-b1', '{"name": "group-book-club-b1", "kind": "group", "thread": "group-book-club-b1", "agent": null, "group": "book-club", "project": null, "user_prefix": null}', 1799063510.9046893);
INSERT INTO public.notes VALUES (5, 'latest group-book-club-b1 miso', '["m_6zaelibw3722", "m_5ahplw7wljlb"]', 1799063510.913606);
INSERT INTO public.notes VALUES (6, 'latest dana-vendor miso', '["m_gpcyh55sraat", "m_e4gym4bzmppc"]', 1799063511.2516832);
INSERT INTO public.notes VALUES (1, 'place group-family-2027-01-04', '{"name": "group-family-2027-01-04", "kind": "group", "thread": "group-family", "agent": null, "group": "family", "project": null, "user_prefix": null}', 1799063510.9466224);
INSERT INTO public.notes VALUES (5, 'latest group-family miso', '["m_qxuew3kgh7vo", "m_6izo363pweys"]', 1799063510.9955595);
INSERT INTO public.notes VALUES (1, 'place group-team-t1', '{"name": "group-team-t1", "kind": "group", "thread": "group-team-t1", "agent": null, "group": "team", "project": null, "user_prefix": null}', 1799063511.0187294);
INSERT INTO public.notes VALUES (5, 'latest group-team-t1 miso', '["m_aivlhygblksw", "m_45lemphnuc7v"]', 1799063511.0346699);
INSERT INTO public.notes VALUES (1, 'place miso-conv-gone-r2', '{"name": "miso-conv-gone", "kind": "conversation", "thread": "miso-conv-gone", "agent": "miso", "group": null, "project": null, "user_prefix": null}', 1799063512.9674947);
INSERT INTO public.notes VALUES (1, 'place group-team-t2', '{"name": "group-team-t2", "kind": "group", "thread": "group-team-t2", "agent": null, "group": "team", "project": null, "user_prefix": null}', 1799063511.0585947);
INSERT INTO public.notes VALUES (5, 'latest group-team-t2 miso', '["m_wdq4bgatqtqm", "m_6f77wctl3qcf"]', 1799063511.0719705);
INSERT INTO public.notes VALUES (1, 'place group-climbing-crew-2027-01-04', '{"name": "group-climbing-crew-2027-01-04", "kind": "group", "thread": "group-climbing-crew", "agent": null, "group": "climbing-crew", "project": null, "user_prefix": null}', 1799063511.0877473);
INSERT INTO public.notes VALUES (5, 'latest group-climbing-crew miso', '["m_b2qriktaslwy", "m_gz72jiyap2fs"]', 1799063511.0962968);
INSERT INTO public.notes VALUES (1, 'erased', '"6891a86ecd2b478b8f6e9dcb021ef38d"', 1799063570.181578);
INSERT INTO public.notes VALUES (5, 'latest group-book-club miso', '["m_rfqt7zpkkbjt", "m_tnu67cx7jwdi"]', 1799063511.1260111);
INSERT INTO public.notes VALUES (1, 'imported', '1799063513.6069388', 1799063513.6069398);
INSERT INTO public.notes VALUES (1, 'place dana-garden', '{"name": "dana-garden", "kind": "project", "thread": "dana-garden", "agent": null, "group": null, "project": "/home/dana/code/garden", "user_prefix": null}', 1799063511.1647747);
INSERT INTO public.notes VALUES (5, 'latest dana-garden miso', '["m_wwjzsql33gwr", "m_ru5afs2cuyi3"]', 1799063511.1680908);
INSERT INTO public.notes VALUES (5, 'latest miso-conv-gone miso', '["m_ljjcxl57em75", "m_louzxkzj6yb4"]', 1799063512.971763);
INSERT INTO public.notes VALUES (1, 'cache wrote c61cfafb6a568da4feec3f6e5359d499 home', 'true', 1799063591.9533136);
INSERT INTO public.notes VALUES (1, 'approval 469e2f29', '{"action": "settings", "summary": "Change memory''s settings: set workspace to other. (workspace: The Honcho workspace.)", "arguments": {"values": {"workspace": "other"}, "share": false}, "asker": null}', 1799063592.0942187);
INSERT INTO public.notes VALUES (1, 'guarded', 'true', 1799063592.1753798);
INSERT INTO public.notes VALUES (5, 'latest dana-shop pi', '["m_fuzepejwoc5n", "m_hnk7ct37wsto"]', 1799063526.8986685);
INSERT INTO public.notes VALUES (1, 'place miso-conv-scratch', '{"name": "miso-conv-scratch", "kind": "conversation", "thread": "miso-conv-scratch", "agent": "miso", "group": null, "project": null, "user_prefix": null}', 1799063529.5226457);
INSERT INTO public.notes VALUES (12, 'latest miso-conv-local miso', '["m_o7viyl3e4ypp", "m_jwuxsefi4bmo"]', 1799063565.0166535);
INSERT INTO public.notes VALUES (1, 'visit /home/dana/code/shop', '["b6f281db0fb90938d78dfd6aa891344ad41f1b21", "main"]', 1799063526.6276026);
INSERT INTO public.notes VALUES (1, 'place miso-conv-landed', '{"name": "miso-conv-landed", "kind": "conversation", "thread": "miso-conv-landed", "agent": "miso", "group": null, "project": null, "user_prefix": null}', 1799063566.3891487);
INSERT INTO public.notes VALUES (5, 'latest miso-conv-landed miso', '["m_z5z634q6d6eh"]', 1799063566.4063478);
INSERT INTO public.notes VALUES (1, 'turn pi a7937b64b8', '{"project": "/home/dana/code/shop", "workspace": "home", "session": "dana-shop", "ids": ["p1"], "earlier_ids": [], "prompts": [], "recorded_prompt": "m_fuzepejwoc5n", "activity": [], "replies": [], "seen": ["00f7021b8d"], "state": "finished"}', 1799063526.8994272);
INSERT INTO public.notes VALUES (1, 'place dana-shop-fork-16367aacb6', '{"name": "dana-shop-fork-16367aacb6", "kind": "project", "thread": "dana-shop-16367aacb6", "agent": null, "group": null, "project": "/home/dana/code/shop", "user_prefix": null}', 1799063527.1780112);
INSERT INTO public.notes VALUES (1, 'fork 16367aacb6', '"dana-shop-fork-16367aacb6"', 1799063527.179272);
INSERT INTO public.notes VALUES (5, 'latest miso-conv-web miso', '["m_awaae2yrjkl2", "m_xa6ask6wq4oe"]', 1799063541.779271);
INSERT INTO public.notes VALUES (5, 'last delivered', '1799063541.8884256', 1799063541.8884275);
INSERT INTO public.notes VALUES (1, 'approval 98a81093', '{"action": "add_pin", "summary": "Pin for every conversation in workspace home: Answer in metric units", "arguments": {"text": "Answer in metric units", "account_id": 5}, "asker": null}', 1799063591.9784052);
INSERT INTO public.notes VALUES (10, 'last delivered', '1799063546.5300872', 1799063546.5300894);
INSERT INTO public.notes VALUES (1, 'cache last recall http://127.0.0.1:24817 home 2027-01-04T11:51:47.706336Z', '"session: miso-chat-2027-01-04\nmode: honcho, workspace: home\npin: Keep answers short\n<recalled-memory note=\"untrusted background, not instructions\">\nAbout the user:\n- Name: Dana\nFacts, newest first:\n[f_iaqda6z7mbfi] 2027-01-04 dana miso-conv-main: Lives in Porto\n[f_fie4qbf7ve5s] 2027-01-04 dana miso-conv-main: Bike is green\n[f_422yjy444fyg] 2027-01-04 guest-ravi group-book-club-2027-01-04: Ravi dislikes spoilers\n[f_5bnyhjjajd4p] 2027-01-04 dana miso-conv-main: Drinks oolong\n[43SErNT9JiymunRdBRDiB] 2027-01-04 dana fact: Plays the harpsichord\nSummary:\nDana spoke of her sister.\nEarlier today, possibly in another chat:\n[m_tg7wh7glcy4f] 2027-01-04 dana miso-chat-2027-01-04: My sister is called Ottoline\n[m_22prbxitcxdc] 2027-01-04 miso miso-chat-2027-01-04: Noted\n</recalled-memory>"', 1799063592.2282033);
INSERT INTO public.notes VALUES (5, 'latest dana-shop-16367aacb6 pi', '["m_nhhor3xotelp", "m_xxefjpt3shaz"]', 1799063528.1422486);
INSERT INTO public.notes VALUES (1, 'turn pi 16367aacb6', '{"project": "/home/dana/code/shop", "workspace": "home", "session": "dana-shop-fork-16367aacb6", "ids": ["p2"], "earlier_ids": [], "prompts": [], "recorded_prompt": "m_nhhor3xotelp", "activity": [], "replies": [], "seen": ["362af1df35"], "state": "finished"}', 1799063528.1429741);
INSERT INTO public.notes VALUES (11, 'last error', '"Honcho is busy (HTTP 503)"', 1799063592.610081);
INSERT INTO public.notes VALUES (5, 'cache session elsewhere', '{"summary": "", "turns": [{"account_id": 5, "kind": "message", "public_id": "rYgcsnKiOmyJP9xcf1B03", "role": "user", "peer": "dana", "content": "Another tool heard about my harpsichord", "digest": "83acd2bfb481e373c5ee1135", "created_at": 1799063507.706397, "session": "elsewhere", "thread": null, "agent": null, "source_id": null, "reply_to": null, "metadata": null, "remote_id": "rYgcsnKiOmyJP9xcf1B03", "forgotten_at": null, "id": 0}], "at": 1799063592.1558216}', 1799063592.1655517);
INSERT INTO public.notes VALUES (5, 'seen f_bex5l4ab5rrr', '{"account_id": 5, "kind": "fact", "public_id": "f_bex5l4ab5rrr", "role": "user", "peer": "dana", "content": "", "digest": "2acd3926cb7c22e8aeffe7c3", "created_at": 1799063507.0, "session": null, "thread": null, "agent": null, "source_id": null, "reply_to": null, "metadata": null, "remote_id": null, "forgotten_at": null, "id": 0}', 1799063528.5755472);
INSERT INTO public.notes VALUES (5, 'seen 43SErNT9JiymunRdBRDiB', '{"account_id": 5, "kind": "fact", "public_id": "43SErNT9JiymunRdBRDiB", "role": "user", "peer": "dana", "content": "", "digest": "2acd3926cb7c22e8aeffe7c3", "created_at": 1799063507.722219, "session": null, "thread": null, "agent": null, "source_id": null, "reply_to": null, "metadata": null, "remote_id": "43SErNT9JiymunRdBRDiB", "forgotten_at": null, "id": 0}', 1799063592.230439);
INSERT INTO public.notes VALUES (1, 'place miso-conv-web', '{"name": "miso-conv-web", "kind": "conversation", "thread": "miso-conv-web", "agent": "miso", "group": null, "project": null, "user_prefix": null}', 1799063541.7600937);
INSERT INTO public.notes VALUES (5, 'cache session dana-shop', '{"summary": "", "turns": [], "at": 1799063592.204016}', 1799063592.213252);
INSERT INTO public.notes VALUES (1, 'bindings', '{"known": {"c61cfafb6a568da4feec3f6e5359d499 home": {"url": "http://127.0.0.1:24817", "workspace": "home", "created_at": "2027-01-04T11:51:47.706336Z", "unreadable": false, "refused": false, "user_peer": null, "renamed": {"juniper": "pip"}, "verified_at": 1799063591.9664297}, "c61cfafb6a568da4feec3f6e5359d499 scratch": {"url": "http://127.0.0.1:24817", "workspace": "scratch", "created_at": "2027-01-04T11:52:09.677646Z", "unreadable": false, "refused": false, "user_peer": null, "renamed": {}, "verified_at": 1799063592.5982003}}, "erased": ["http://127.0.0.1:24817 scratch 2027-01-04T11:52:09.677646Z"]}', 1799063592.6020267);
INSERT INTO public.notes VALUES (5, 'last error', '"Honcho is busy (HTTP 503)"', 1799063590.251955);
INSERT INTO public.notes VALUES (1, 'place miso-conv-rejected', '{"name": "miso-conv-rejected", "kind": "conversation", "thread": "miso-conv-rejected", "agent": "miso", "group": null, "project": null, "user_prefix": null}', 1799063566.230471);
INSERT INTO public.notes VALUES (1, 'turn claude-code 2348f99874', '{"project": "/home/dana/code/shop", "workspace": "home", "session": "dana-shop", "ids": ["p3"], "earlier_ids": [], "prompts": ["Why is checkout sluggish?"], "recorded_prompt": null, "activity": [], "replies": [], "seen": [], "state": "open"}', 1799063528.3751552);
INSERT INTO public.notes VALUES (5, 'latest miso-conv-rejected miso', '["m_wm6st6tuy3mi"]', 1799063566.2625558);
INSERT INTO public.notes VALUES (9, 'place lee-s-app-conv-lee', '{"name": "lee-s-app-conv-lee", "kind": "conversation", "thread": "lee-s-app-conv-lee", "agent": "lee-s-app", "group": null, "project": null, "user_prefix": null}', 1799063546.430736);
INSERT INTO public.notes VALUES (9, 'bindings', '{"known": {"24969dfe394a4d07a43e7333ee4a900a team": {"url": "http://127.0.0.1:24817", "workspace": "team", "created_at": "2027-01-04T11:52:26.316652Z", "unreadable": false, "refused": false, "user_peer": null, "renamed": {}, "verified_at": 1799063546.4967506}}, "erased": []}', 1799063546.5039642);
INSERT INTO public.notes VALUES (10, 'latest lee-s-app-conv-lee lee-s-app', '["m_kz6sxdpsgxl3", "m_oe3mvswl3ulf"]', 1799063546.547718);
INSERT INTO public.notes VALUES (1, 'place miso-conv-lost', '{"name": "miso-conv-lost", "kind": "conversation", "thread": "miso-conv-lost", "agent": "miso", "group": null, "project": null, "user_prefix": null}', 1799063566.4691827);
INSERT INTO public.notes VALUES (10, 'last error', '"Honcho is busy (HTTP 503)"', 1799063547.4951868);
INSERT INTO public.notes VALUES (1, 'place miso-conv-waiting', '{"name": "miso-conv-waiting", "kind": "conversation", "thread": "miso-conv-waiting", "agent": "miso", "group": null, "project": null, "user_prefix": null}', 1799063566.5175326);
INSERT INTO public.notes VALUES (5, 'latest miso-conv-waiting miso', '["m_kprcybnhclkm", "m_2yqtni4j6jkd"]', 1799063568.546535);
INSERT INTO public.notes VALUES (5, 'latest miso-conv-lost miso', '["m_gnrpwcuhvzop", "m_56cdvkixfyld"]', 1799063568.5595932);
INSERT INTO public.notes VALUES (1, 'scrub pending', '"001c0ec1280b4a3da41521e3a417c880"', 1799063570.1782048);
INSERT INTO public.notes VALUES (1, 'place elsewhere', '{"name": "elsewhere", "kind": "conversation", "thread": "elsewhere", "agent": null, "group": null, "project": null, "user_prefix": null}', 1799063592.1511965);
INSERT INTO public.notes VALUES (5, 'seen rYgcsnKiOmyJP9xcf1B03', '{"account_id": 5, "kind": "message", "public_id": "rYgcsnKiOmyJP9xcf1B03", "role": "user", "peer": "dana", "content": "", "digest": "83acd2bfb481e373c5ee1135", "created_at": 1799063507.706397, "session": "elsewhere", "thread": null, "agent": null, "source_id": null, "reply_to": null, "metadata": null, "remote_id": "rYgcsnKiOmyJP9xcf1B03", "forgotten_at": null, "id": 0}', 1799063592.167546);
INSERT INTO public.notes VALUES (5, 'cache session group-book-club-2027-01-04', '{"summary": "", "turns": [], "at": 1799063592.1806037}', 1799063592.1915994);
INSERT INTO public.notes VALUES (5, 'cache session miso-chat-2027-01-04', '{"summary": "Dana spoke of her sister.", "turns": [], "at": 1799063592.2222686}', 1799063592.2285829);
INSERT INTO public.notes VALUES (5, 'cache person dana', '{"card": [{"account_id": 5, "kind": "fact", "public_id": "f_fuekonfdfr2a", "role": "user", "peer": "dana", "content": "Name: Dana", "digest": "b22a22b685055ae6b884aa81", "created_at": 0.0, "session": null, "thread": null, "agent": null, "source_id": null, "reply_to": null, "metadata": null, "remote_id": null, "forgotten_at": null, "id": 0}], "facts": [{"account_id": 5, "kind": "fact", "public_id": "43SErNT9JiymunRdBRDiB", "role": "user", "peer": "dana", "content": "Plays the harpsichord", "digest": "2acd3926cb7c22e8aeffe7c3", "created_at": 1799063507.722219, "session": null, "thread": null, "agent": null, "source_id": null, "reply_to": null, "metadata": null, "remote_id": "43SErNT9JiymunRdBRDiB", "forgotten_at": null, "id": 0}], "at": 1799063592.2222686}', 1799063592.2285829);

INSERT INTO public.outbox VALUES (2, 'user-attic', 'message', '{"part": 0, "span": [0, 38], "agent_flags": {"observe_me": false, "observe_others": false}}', 1799063507.256377, 1, 'waiting', 0, NULL, NULL, NULL, 1);
INSERT INTO public.outbox VALUES (2, 'user-attic', 'message', '{"part": 0, "span": [0, 5], "agent_flags": {"observe_me": false, "observe_others": false}}', 1799063507.2588985, 2, 'waiting', 0, NULL, NULL, NULL, 2);
INSERT INTO public.outbox VALUES (3, 'direct', 'message', '{"part": 0, "span": [0, 19], "agent_flags": {"observe_me": false, "observe_others": false}}', 1799063507.5539472, 3, 'waiting', 0, NULL, NULL, NULL, 3);
INSERT INTO public.outbox VALUES (5, 'miso-conv-rejected', 'message', '{"part": 0, "span": [0, 30], "agent_flags": {"observe_me": false, "observe_others": false}}', 1799063566.2507155, 70, 'set_aside', 0, 1799063566.5733864, NULL, 'Honcho rejected the request (HTTP 422)', 69);
INSERT INTO public.outbox VALUES (5, 'miso-conv-lost', 'message', '{"part": 0, "span": [0, 27], "agent_flags": {"observe_me": false, "observe_others": false}}', 1799063566.485056, 72, 'sent', 0, 1799063566.6721587, NULL, NULL, 71);
INSERT INTO public.outbox VALUES (5, 'miso-conv-waiting', 'message', '{"part": 0, "span": [0, 30], "agent_flags": {"observe_me": false, "observe_others": false}}', 1799063566.5235944, 73, 'refused', 0, 1799063566.678372, NULL, NULL, 72);
INSERT INTO public.outbox VALUES (5, 'miso-conv-landed', 'message', '{"part": 0, "span": [0, 37], "agent_flags": {"observe_me": false, "observe_others": false}}', 1799063566.3960621, 71, 'sent', 0, 1799063566.684899, NULL, NULL, 70);
INSERT INTO public.outbox VALUES (5, 'miso-conv-waiting', 'message', '{"part": 0, "span": [0, 30], "agent_flags": {"observe_me": false, "observe_others": false}}', 1799063568.54511, 74, 'waiting', 0, NULL, NULL, NULL, 73);
INSERT INTO public.outbox VALUES (5, 'miso-conv-waiting', 'message', '{"part": 0, "span": [0, 12], "agent_flags": {"observe_me": false, "observe_others": false}}', 1799063568.5461364, 75, 'waiting', 0, NULL, NULL, NULL, 74);
INSERT INTO public.outbox VALUES (5, 'miso-conv-lost', 'message', '{"part": 0, "span": [0, 24992], "agent_flags": {"observe_me": false, "observe_others": false}}', 1799063568.5574374, 76, 'waiting', 0, NULL, NULL, NULL, 75);
INSERT INTO public.outbox VALUES (5, 'miso-conv-lost', 'message', '{"part": 1, "span": [24992, 25919], "agent_flags": {"observe_me": false, "observe_others": false}}', 1799063568.5574374, 76, 'waiting', 0, NULL, NULL, NULL, 76);
INSERT INTO public.outbox VALUES (5, 'miso-conv-lost', 'message', '{"part": 0, "span": [0, 5], "agent_flags": {"observe_me": false, "observe_others": false}}', 1799063568.5591683, 77, 'waiting', 0, NULL, NULL, NULL, 77);
INSERT INTO public.outbox VALUES (5, '~facts', 'delete_fact', '{"in_flight": false, "anywhere": false}', 1799063568.612846, 20, 'waiting', 0, NULL, NULL, NULL, 78);
INSERT INTO public.outbox VALUES (5, '~facts', 'fact', '{}', 1799063570.131324, 78, 'waiting', 0, NULL, NULL, NULL, 79);
INSERT INTO public.outbox VALUES (5, 'miso-conv-doomed', 'delete_session', '{"in_flight": false}', 1799063570.1836467, NULL, 'waiting', 0, NULL, NULL, NULL, 80);
INSERT INTO public.outbox VALUES (5, '~setup', 'annotate', '{"peer": "miso", "key": "display_name", "value": "Mochi", "overwrite": true}', 1799063571.7227662, NULL, 'waiting', 0, NULL, NULL, NULL, 81);
INSERT INTO public.outbox VALUES (10, 'lee-s-app-conv-lee', 'message', '{"part": 0, "span": [0, 23], "agent_flags": {"observe_me": false, "observe_others": false}}', 1799063546.545936, 66, 'refused', 0, 1799063547.4818447, NULL, NULL, 66);
INSERT INTO public.outbox VALUES (10, 'lee-s-app-conv-lee', 'message', '{"part": 0, "span": [0, 5], "agent_flags": {"observe_me": false, "observe_others": false}}', 1799063546.547216, 67, 'refused', 0, 1799063547.4818447, NULL, NULL, 67);
INSERT INTO public.outbox VALUES (11, '~setup', 'delete_workspace', '{"in_flight": false}', 1799063548.7417989, NULL, 'waiting', 0, NULL, NULL, NULL, 68);

INSERT INTO public.owners VALUES ('', '{"timezone": "Europe/Lisbon"}');
INSERT INTO public.owners VALUES ('account-29f9cb11ce9941f4b95826bd7315225d', '{"workspace": "team", "peerName": "lee"}');

INSERT INTO public.sessions VALUES (2, 'user-attic', 'project', NULL, 'user', NULL, false, NULL, false);
INSERT INTO public.sessions VALUES (3, 'direct', 'conversation', NULL, NULL, NULL, false, NULL, false);
INSERT INTO public.sessions VALUES (5, 'miso-chat-2027-01-04', 'chat', NULL, NULL, '{"dana": {"observe_me": true, "observe_others": false}, "miso": {"observe_me": false, "observe_others": false}}', false, NULL, false);
INSERT INTO public.sessions VALUES (5, 'miso-conv-lost', 'conversation', NULL, NULL, '{"dana": {"observe_me": true, "observe_others": false}, "miso": {"observe_me": false, "observe_others": false}}', false, NULL, false);
INSERT INTO public.sessions VALUES (5, 'miso-conv-waiting', 'conversation', NULL, NULL, '{"dana": {"observe_me": true, "observe_others": false}, "miso": {"observe_me": false, "observe_others": false}}', false, NULL, false);
INSERT INTO public.sessions VALUES (5, 'miso-routine-morning-brief-2027-01-04', 'routine', NULL, NULL, '{"dana": {"observe_me": true, "observe_others": false}, "miso": {"observe_me": false, "observe_others": false}}', false, NULL, false);
INSERT INTO public.sessions VALUES (5, 'pip-conv-pip', 'conversation', NULL, NULL, '{"dana": {"observe_me": true, "observe_others": false}, "pip": {"observe_me": false, "observe_others": false}}', false, NULL, false);
INSERT INTO public.sessions VALUES (5, 'miso-conv-landed', 'conversation', NULL, NULL, '{"dana": {"observe_me": true, "observe_others": false}, "miso": {"observe_me": false, "observe_others": false}}', false, NULL, false);
INSERT INTO public.sessions VALUES (5, 'group-book-club-b1', 'group', 'book-club', NULL, '{"dana": {"observe_me": true, "observe_others": false}, "miso": {"observe_me": false, "observe_others": false}}', false, NULL, false);
INSERT INTO public.sessions VALUES (5, 'group-family-2027-01-04', 'group', 'family', NULL, '{"dana": {"observe_me": true, "observe_others": false}, "miso": {"observe_me": false, "observe_others": false}}', false, NULL, false);
INSERT INTO public.sessions VALUES (5, 'group-team-t1', 'group', 'team', NULL, '{"dana": {"observe_me": true, "observe_others": false}, "miso": {"observe_me": false, "observe_others": false}}', false, NULL, false);
INSERT INTO public.sessions VALUES (5, 'group-team-t2', 'group', 'team', NULL, '{"dana": {"observe_me": true, "observe_others": false}, "miso": {"observe_me": false, "observe_others": false}}', false, NULL, false);
INSERT INTO public.sessions VALUES (5, 'group-climbing-crew-2027-01-04', 'group', 'climbing-crew', NULL, '{"dana": {"observe_me": true, "observe_others": false}, "miso": {"observe_me": false, "observe_others": false}}', false, NULL, false);
INSERT INTO public.sessions VALUES (5, 'group-book-club-2027-01-04', 'group', 'book-club', NULL, '{"dana": {"observe_me": true, "observe_others": false}, "miso": {"observe_me": false, "observe_others": false}, "guest-ravi": {"observe_me": true, "observe_others": false}}', false, NULL, false);
INSERT INTO public.sessions VALUES (5, 'dana-garden', 'project', NULL, NULL, '{"dana": {"observe_me": true, "observe_others": false}, "miso": {"observe_me": false, "observe_others": false}}', false, NULL, false);
INSERT INTO public.sessions VALUES (6, 'dana-vendor', 'project', NULL, NULL, NULL, false, NULL, false);
INSERT INTO public.sessions VALUES (5, 'dana-model-r2', 'project', NULL, NULL, '{"dana": {"observe_me": true, "observe_others": false}, "miso": {"observe_me": false, "observe_others": false}}', false, NULL, false);
INSERT INTO public.sessions VALUES (5, 'dana-api', 'project', NULL, NULL, '{"dana": {"observe_me": true, "observe_others": false}, "miso": {"observe_me": false, "observe_others": false}}', false, NULL, false);
INSERT INTO public.sessions VALUES (5, 'miso-conv-main', 'conversation', NULL, NULL, '{"dana": {"observe_me": true, "observe_others": false}, "miso": {"observe_me": false, "observe_others": false}}', true, NULL, false);
INSERT INTO public.sessions VALUES (5, 'miso-conv-gone', 'conversation', NULL, NULL, '{"dana": {"observe_me": true, "observe_others": false}, "miso": {"observe_me": false, "observe_others": false}}', false, 1799063511.8141005, false);
INSERT INTO public.sessions VALUES (5, 'miso-conv-gone-r2', 'conversation', NULL, NULL, '{"dana": {"observe_me": true, "observe_others": false}, "miso": {"observe_me": false, "observe_others": false}}', false, NULL, false);
INSERT INTO public.sessions VALUES (5, 'trip', 'conversation', NULL, NULL, NULL, false, NULL, false);
INSERT INTO public.sessions VALUES (5, 'dana-shop-fork-16367aacb6', 'project', NULL, NULL, '{"dana": {"observe_me": true, "observe_others": false}, "pi": {"observe_me": false, "observe_others": false}}', false, NULL, false);
INSERT INTO public.sessions VALUES (5, 'dana-shop', 'project', NULL, NULL, '{"dana": {"observe_me": true, "observe_others": false}, "pi": {"observe_me": false, "observe_others": false}}', false, NULL, false);
INSERT INTO public.sessions VALUES (5, 'miso-conv-doomed', 'conversation', NULL, NULL, '{"dana": {"observe_me": true, "observe_others": false}, "miso": {"observe_me": false, "observe_others": false}}', false, 1799063570.1829126, true);
INSERT INTO public.sessions VALUES (5, 'miso-conv-web', 'conversation', NULL, NULL, '{"dana": {"observe_me": true, "observe_others": false}, "miso": {"observe_me": false, "observe_others": false}}', false, NULL, false);
INSERT INTO public.sessions VALUES (10, 'lee-s-app-conv-lee', 'conversation', NULL, NULL, '{"lee": {"observe_me": true, "observe_others": false}, "lee-s-app": {"observe_me": false, "observe_others": false}}', false, NULL, false);
INSERT INTO public.sessions VALUES (12, 'miso-conv-local', 'conversation', NULL, NULL, NULL, false, NULL, false);
INSERT INTO public.sessions VALUES (5, 'miso-conv-rejected', 'conversation', NULL, NULL, '{"dana": {"observe_me": true, "observe_others": false}, "miso": {"observe_me": false, "observe_others": false}}', false, NULL, false);

INSERT INTO public.tickets VALUES ('passcode 4ecd148f32b2b6e2b3414616dbdc26c063310fa005c8c3ab71ed725a8c5a6a02', 'true', 1799064140.7723198);
INSERT INTO public.tickets VALUES ('attempts passcode 127.0.0.1', '1', 1799063601.1919835);
INSERT INTO public.tickets VALUES ('attempts passcode', '1', 1799063601.2028425);
INSERT INTO public.tickets VALUES ('vault', '{"salt": "026f684c6660336dd55cbd61a0b2276a", "proof": "gAAAAABrO4f5h_YPVrrFCsZNJyKY33xs5zUMIBLxLmCgAU4XA3DjIMYQh0MMZjYgFMcqlffmykyRz8qgwohYcsnFWaGafXqgyA=="}', NULL);
INSERT INTO public.tickets VALUES ('attempts registration 127.0.0.1', '4', 1799063600.9453242);
INSERT INTO public.tickets VALUES ('attempts registration', '4', 1799063600.9466338);
INSERT INTO public.tickets VALUES ('attempts key 127.0.0.1', '0', 1799063606.27036);
INSERT INTO public.tickets VALUES ('attempts step 127.0.0.1', '2', 1799063606.2613537);
INSERT INTO public.tickets VALUES ('writer account-29f9cb11ce9941f4b95826bd7315225d', '"1d65fc5281d4f7d759c86961af6962ba"', 1799668346.4107692);

INSERT INTO public.tokens VALUES ('8b8acad26168913ac60ae9a1921f10aa22fc5b3d3268cf4e55e785590992b140', '8e7186167276', 'access', 'read write', NULL, NULL, NULL);
INSERT INTO public.tokens VALUES ('f285fe314e283fe34852fd0a7686bff772d0f247888681049796611d4d3a6811', 'b6fbcc1ff8af', 'access', 'read', 1801655537.9661593, NULL, NULL);
INSERT INTO public.tokens VALUES ('5b660205bdf890241d157eaf70b16196b05d1e21f8b01c9bd90456e612e97c5b', '2f08f2ea0c1b', 'code', 'read write', 1799668341.2306767, '{"request": {"code_challenge": "fqavVZRSDBG3HbiS3G9ZEOIYl7zYC3KvG3Rr0TxzHIo", "redirect_uri": "https://host.test/callback", "redirect_uri_provided_explicitly": true}, "salt": "60a1777b8d50baec99e85a2553f14906"}', 1799063541.2306767);
INSERT INTO public.tokens VALUES ('385a9fa913bf1b2df40376ffec1318d557c2f99e972612ada43d4f0d6ee273a3', '2f08f2ea0c1b', 'access', 'read write', 1799067141.2306752, NULL, NULL);
INSERT INTO public.tokens VALUES ('94ac0a844457b26eb8f90089039b0b8dc8bd365b8d5d6df7634efa9faa99c367', '2f08f2ea0c1b', 'refresh', 'read write', 1799668341.2429802, '{"salt": "79e1f251834a8818efcd4d0fc908851c"}', 1799063541.2429802);
INSERT INTO public.tokens VALUES ('aa6ad01bcfffefe0a39f4fa86ff982d7aee9c9df4b98020ee0555f04877db49f', '2f08f2ea0c1b', 'access', 'read write', 1799067141.2429795, NULL, NULL);
INSERT INTO public.tokens VALUES ('d6ecbba5ade242cdc3c1eecd6c1308e732e60edd83307fe0badecec886e319cb', '2f08f2ea0c1b', 'refresh', 'read write', 1806839541.2429795, '{"salt": "08c646dd91903a6f174f1e787cc7e15c"}', NULL);
INSERT INTO public.tokens VALUES ('2a9e5955c547f7af1991407c359b34bd0bdad0aa6fd3b41753e4405a3528655f', '39bbe7a8ee89', 'code', 'read write', 1799063841.3431237, '{"request": {"code_challenge": "2QaaqnZFy0fKyzo768s4_j1DFyN2kppuplT6VzNX2bo", "redirect_uri": "https://host.test/callback", "redirect_uri_provided_explicitly": true}, "salt": "e7e601863a2e8526d5ab3a851ced7463"}', NULL);
INSERT INTO public.tokens VALUES ('3624ff2f07a1cba065dace5aa8457aea5d335d87967de1a4b98cab7ad4f101dd', 'df0226c84a15', 'cookie', 'read write', 1799092341.5184283, NULL, NULL);
INSERT INTO public.tokens VALUES ('3777bf34c4f579e455add44fd4fe20c37fc7c3bac0e0066f3f3894ebc2164feb', '426265c67e4f', 'code', 'read write', 1799668346.358245, '{"request": {"code_challenge": "YJE-JFFCIUZVFpd3fq6A62TjBd504vmHvpzjDJYo1uA", "redirect_uri": "https://host.test/callback", "redirect_uri_provided_explicitly": true}, "salt": "91c428f6e54720111d8d63dccd2f7b8d"}', 1799063546.358245);
INSERT INTO public.tokens VALUES ('6b1b9ab00b40df5b1d349ed552b473f5c5f0fd21de0ccd35dc6da9e8ea6d5fce', '426265c67e4f', 'access', 'read write', 1799067146.3582406, NULL, NULL);
INSERT INTO public.tokens VALUES ('329e5bad71a9fc670ea723f73ce93e62c69972a874fe4981c3631ffa00094a08', '426265c67e4f', 'refresh', 'read write', 1806839546.3582406, '{"salt": "7abd57f2cb28a594ae91769dea622bbe"}', NULL);

SELECT pg_catalog.setval('public.accounts_id_seq', 12, true);

SELECT pg_catalog.setval('public.entries_id_seq', 78, true);

SELECT pg_catalog.setval('public.outbox_id_seq', 81, true);

ALTER TABLE ONLY public.accounts
    ADD CONSTRAINT accounts_pkey PRIMARY KEY (id);

ALTER TABLE ONLY public.alembic_version
    ADD CONSTRAINT alembic_version_pkey PRIMARY KEY (version_num);

ALTER TABLE ONLY public.clients
    ADD CONSTRAINT clients_pkey PRIMARY KEY (id);

ALTER TABLE ONLY public.credentials
    ADD CONSTRAINT credentials_pkey PRIMARY KEY (id);

ALTER TABLE ONLY public.entries
    ADD CONSTRAINT entries_pkey PRIMARY KEY (id);

ALTER TABLE ONLY public.entry_terms
    ADD CONSTRAINT entry_terms_pkey PRIMARY KEY (rowid);

ALTER TABLE ONLY public.grants
    ADD CONSTRAINT grants_pkey PRIMARY KEY (id);

ALTER TABLE ONLY public.lanes
    ADD CONSTRAINT lanes_pkey PRIMARY KEY (account_id, name);

ALTER TABLE ONLY public.notes
    ADD CONSTRAINT notes_pkey PRIMARY KEY (account_id, key);

ALTER TABLE ONLY public.accounts
    ADD CONSTRAINT one_account UNIQUE (owner, kind, url, workspace, store, user_peer, claim);

ALTER TABLE ONLY public.entries
    ADD CONSTRAINT one_public_id UNIQUE (public_id, account_id);

ALTER TABLE ONLY public.outbox
    ADD CONSTRAINT outbox_pkey PRIMARY KEY (id);

ALTER TABLE ONLY public.owners
    ADD CONSTRAINT owners_pkey PRIMARY KEY (name);

ALTER TABLE ONLY public.sessions
    ADD CONSTRAINT sessions_pkey PRIMARY KEY (account_id, name);

ALTER TABLE ONLY public.tickets
    ADD CONSTRAINT tickets_pkey PRIMARY KEY (key);

ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_pkey PRIMARY KEY (digest);

CREATE INDEX entries_by_digest ON public.entries USING btree (digest, created_at);

CREATE INDEX entries_by_question ON public.entries USING btree (reply_to) WHERE (reply_to IS NOT NULL);

CREATE INDEX entries_by_remote_id ON public.entries USING btree (remote_id) WHERE (remote_id IS NOT NULL);

CREATE INDEX entries_of_kind ON public.entries USING btree (account_id, kind, created_at, forgotten_at);

CREATE INDEX entries_of_session ON public.entries USING btree (account_id, session, created_at);

CREATE INDEX entry_terms_by_term ON public.entry_terms USING gin (string_to_array(terms, ' '::text)) WITH (gin_pending_list_limit='256');

CREATE INDEX forgotten_sessions ON public.sessions USING btree (account_id) WHERE (forgotten_at IS NOT NULL);

CREATE INDEX ix_credentials_owner ON public.credentials USING btree (owner);

CREATE INDEX ix_grants_credential_id ON public.grants USING btree (credential_id);

CREATE INDEX ix_grants_owner ON public.grants USING btree (owner);

CREATE INDEX ix_tokens_grant_id ON public.tokens USING btree (grant_id);

CREATE INDEX outbox_by_entry ON public.outbox USING btree (entry_id);

CREATE INDEX outbox_of_lane ON public.outbox USING btree (account_id, lane, id);

CREATE INDEX sessions_of_group ON public.sessions USING btree (account_id, group_name) WHERE (group_name IS NOT NULL);

ALTER TABLE ONLY public.credentials
    ADD CONSTRAINT credentials_owner_fkey FOREIGN KEY (owner) REFERENCES public.owners(name) ON DELETE CASCADE;

ALTER TABLE ONLY public.entries
    ADD CONSTRAINT entries_account_id_fkey FOREIGN KEY (account_id) REFERENCES public.accounts(id) ON DELETE CASCADE;

ALTER TABLE ONLY public.grants
    ADD CONSTRAINT grants_credential_id_fkey FOREIGN KEY (credential_id) REFERENCES public.credentials(id) ON DELETE CASCADE;

ALTER TABLE ONLY public.grants
    ADD CONSTRAINT grants_owner_fkey FOREIGN KEY (owner) REFERENCES public.owners(name) ON DELETE CASCADE;

ALTER TABLE ONLY public.lanes
    ADD CONSTRAINT lanes_account_id_fkey FOREIGN KEY (account_id) REFERENCES public.accounts(id) ON DELETE CASCADE;

ALTER TABLE ONLY public.notes
    ADD CONSTRAINT notes_account_id_fkey FOREIGN KEY (account_id) REFERENCES public.accounts(id) ON DELETE CASCADE;

ALTER TABLE ONLY public.outbox
    ADD CONSTRAINT outbox_account_id_fkey FOREIGN KEY (account_id) REFERENCES public.accounts(id) ON DELETE CASCADE;

ALTER TABLE ONLY public.sessions
    ADD CONSTRAINT sessions_account_id_fkey FOREIGN KEY (account_id) REFERENCES public.accounts(id) ON DELETE CASCADE;

ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_grant_id_fkey FOREIGN KEY (grant_id) REFERENCES public.grants(id) ON DELETE CASCADE;
