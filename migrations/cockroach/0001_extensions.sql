-- Vectors are built in. This fails early on a version that lacks them.
SELECT '[1]'::vector;
