-- A box's database as commit 0b92a3e wrote it, dumped by SQLite. Never edit it.
BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0001');
CREATE TABLE changes (
	id INTEGER NOT NULL, 
	subject TEXT NOT NULL, 
	subject_id INTEGER NOT NULL, 
	action TEXT NOT NULL, 
	stored_s DOUBLE NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "changes" VALUES(1,'passage',1,'close',1.07756221000272489618e-01);
INSERT INTO "changes" VALUES(2,'passage',2,'close',1.07756221000272489618e-01);
INSERT INTO "changes" VALUES(3,'passage',3,'close',1.07756221000272489618e-01);
INSERT INTO "changes" VALUES(4,'event',1,'close',1.07756221000272489618e-01);
INSERT INTO "changes" VALUES(5,'event',2,'close',1.07756221000272489618e-01);
INSERT INTO "changes" VALUES(6,'event',3,'close',1.07756221000272489618e-01);
INSERT INTO "changes" VALUES(7,'event',1,'update',1.27305073000570700969e-01);
INSERT INTO "changes" VALUES(8,'event',2,'erase',1.29181513000730774365e-01);
INSERT INTO "changes" VALUES(9,'passage',2,'erase',1.29181513000730774365e-01);
INSERT INTO "changes" VALUES(10,'passage',4,'open',1.52524427000571449752e-01);
INSERT INTO "changes" VALUES(11,'event',4,'open',1.52524427000571449752e-01);
CREATE TABLE clock (
	reading_s DOUBLE NOT NULL, 
	boot TEXT NOT NULL, 
	uptime_s DOUBLE NOT NULL, 
	wall_s DOUBLE NOT NULL
);
INSERT INTO "clock" VALUES(1.52524427000571449752e-01,'a boot',6990.259909407,1.79907657567834377287e+09);
CREATE TABLE crops (
	passage INTEGER NOT NULL, 
	stored_s DOUBLE NOT NULL, 
	shot TEXT NOT NULL, 
	jpeg BLOB NOT NULL, 
	PRIMARY KEY (passage), 
	FOREIGN KEY(passage) REFERENCES passages (id)
);
INSERT INTO "crops" VALUES(1,1.07756221000272489618e-01,'{"time_s":1.0,"box":[1.0,2.0,3.0,4.0],"score":50.0}',X'612066616365');
CREATE TABLE erasures (
	id INTEGER NOT NULL, 
	footage TEXT NOT NULL, 
	number INTEGER, 
	start_s DOUBLE NOT NULL, 
	end_s DOUBLE NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "erasures" VALUES(1,'first',2,20.0,25.0);
CREATE TABLE events (
	id INTEGER NOT NULL, 
	stream INTEGER, 
	number INTEGER, 
	passage INTEGER, 
	kind TEXT NOT NULL, 
	source TEXT NOT NULL, 
	started_ms BIGINT NOT NULL, 
	ended_ms BIGINT, 
	start_s DOUBLE, 
	end_s DOUBLE, 
	reasons TEXT NOT NULL, 
	details TEXT NOT NULL, 
	false_alarm BOOLEAN NOT NULL, 
	stored_s DOUBLE NOT NULL, 
	PRIMARY KEY (id), 
	FOREIGN KEY(passage) REFERENCES passages (id), 
	FOREIGN KEY(stream) REFERENCES streams (id)
);
INSERT INTO "events" VALUES(1,1,1,1,'running','inbox',1772366411000,1772366412000,11.0,12.0,'[]','{}',1,1.07756221000272489618e-01);
INSERT INTO "events" VALUES(3,1,3,3,'running','inbox',1772366431000,1772366432000,31.0,32.0,'[]','{}',0,1.07756221000272489618e-01);
INSERT INTO "events" VALUES(4,2,1,4,'person_down','gate',1772366401000,NULL,1.0,NULL,'[]','{}',0,1.52524427000571449752e-01);
CREATE TABLE faults (
	source TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	subject TEXT NOT NULL, 
	event INTEGER NOT NULL, 
	began_s DOUBLE NOT NULL, 
	PRIMARY KEY (source, kind, subject), 
	FOREIGN KEY(event) REFERENCES events (id)
);
CREATE TABLE files (
	source TEXT NOT NULL, 
	file BLOB NOT NULL, 
	state TEXT NOT NULL, 
	size BIGINT NOT NULL, 
	mtime_ns BIGINT NOT NULL, 
	content TEXT, 
	attempts INTEGER NOT NULL, 
	error TEXT, 
	PRIMARY KEY (source, file)
);
INSERT INTO "files" VALUES('inbox',X'2F766964656F732F612E6D7034','done',10,1772366400000000000,'first',0,NULL);
CREATE TABLE passages (
	id INTEGER NOT NULL, 
	stream INTEGER NOT NULL, 
	number INTEGER NOT NULL, 
	person INTEGER NOT NULL, 
	person_number INTEGER NOT NULL, 
	source TEXT NOT NULL, 
	started_ms BIGINT NOT NULL, 
	ended_ms BIGINT NOT NULL, 
	start_s DOUBLE NOT NULL, 
	end_s DOUBLE NOT NULL, 
	open BOOLEAN NOT NULL, 
	verdict TEXT, 
	score DOUBLE, 
	reasons TEXT NOT NULL, 
	gait TEXT, 
	speed_mps DOUBLE, 
	best_shot TEXT, 
	readings TEXT NOT NULL, 
	stored_s DOUBLE NOT NULL, 
	PRIMARY KEY (id), 
	FOREIGN KEY(stream) REFERENCES streams (id)
);
INSERT INTO "passages" VALUES(1,1,1,1,1,'inbox',1772366410000,1772366415000,10.0,15.0,0,'cooperative',90.0,'[]',NULL,NULL,'{"time_s":11.0,"box":[1.0,2.0,3.0,4.0],"score":50.0}','{"head_pose":{"yaw_deg":3.0}}',1.07756221000272489618e-01);
INSERT INTO "passages" VALUES(3,1,3,3,3,'inbox',1772366430000,1772366435000,30.0,35.0,0,NULL,NULL,'[]',NULL,NULL,NULL,'{}',1.07756221000272489618e-01);
INSERT INTO "passages" VALUES(4,2,1,4,1,'gate',1772366400000,1772366405000,0.0,5.0,1,NULL,NULL,'[]',NULL,NULL,NULL,'{}',1.52524427000571449752e-01);
CREATE TABLE streams (
	id INTEGER NOT NULL, 
	source TEXT NOT NULL, 
	file BLOB, 
	content TEXT, 
	started_ms BIGINT NOT NULL, 
	ended_ms BIGINT NOT NULL, 
	duration_s DOUBLE NOT NULL, 
	time_basis TEXT NOT NULL, 
	open BOOLEAN NOT NULL, 
	version TEXT NOT NULL, 
	config_digest TEXT NOT NULL, 
	models TEXT NOT NULL, 
	zones TEXT DEFAULT '{}' NOT NULL, 
	stored_s DOUBLE NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "streams" VALUES(1,'inbox',X'2F766964656F732F612E6D7034','first',1772366400000,1772366460000,60.0,'container',0,'1.0','c0ffee','["detr-resnet-50"]','{}',1.07756221000272489618e-01);
INSERT INTO "streams" VALUES(2,'gate',NULL,NULL,1772366400000,1772366409000,9.0,'clock',1,'1.0','c0ffee','["detr-resnet-50"]','{}',1.51135193000300205312e-01);
CREATE INDEX erasures_by_footage ON erasures (footage);
CREATE INDEX files_by_content ON files (content, source, state);
CREATE INDEX files_by_state ON files (state, source, mtime_ns);
CREATE INDEX streams_by_content ON streams (content, source, ended_ms);
CREATE UNIQUE INDEX passages_by_number ON passages (stream, number);
CREATE INDEX passages_by_person ON passages (person);
CREATE INDEX passages_by_person_number ON passages (stream, person_number);
CREATE INDEX passages_by_source ON passages (source, started_ms);
CREATE INDEX passages_by_source_verdict ON passages (source, verdict, started_ms);
CREATE INDEX passages_by_time ON passages (started_ms);
CREATE INDEX passages_by_verdict ON passages (verdict, started_ms);
CREATE INDEX passages_tally ON passages (reasons, source, verdict, started_ms);
CREATE INDEX crops_by_age ON crops (stored_s);
CREATE INDEX events_by_kind ON events (kind, started_ms);
CREATE UNIQUE INDEX events_by_number ON events (stream, number);
CREATE INDEX events_by_passage ON events (passage, started_ms);
CREATE INDEX events_by_source ON events (source, started_ms);
CREATE INDEX events_by_source_kind ON events (source, kind, started_ms);
CREATE INDEX events_by_time ON events (started_ms);
CREATE INDEX events_health ON events (passage, kind, ended_ms) WHERE passage IS NULL;
CREATE INDEX events_tally ON events (reasons, source, kind, false_alarm, started_ms);
COMMIT;
