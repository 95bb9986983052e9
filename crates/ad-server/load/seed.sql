-- One million users, each with one of five attributes, so a fifth of the requests find a row.
CREATE TABLE attributes (
    user_id bigint, attribute integer, value text NOT NULL, PRIMARY KEY (user_id, attribute)
);
INSERT INTO attributes SELECT id, id % 5, 'segment-' || id % 100 FROM generate_series(1, 1000000) id;
VACUUM ANALYZE attributes;
