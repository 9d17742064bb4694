-- The tables of rocprof-compute's analysis database, schema 2.0, that rocnb has data for.

CREATE TABLE compute_metadata (
    id INTEGER PRIMARY KEY, compute_version TEXT, git_version TEXT, schema_version TEXT);
CREATE TABLE compute_workload (
    workload_id INTEGER PRIMARY KEY, name TEXT, sub_name TEXT, sys_info_extdata JSON,
    roofline_bench_extdata JSON, profiling_config_extdata JSON);
CREATE TABLE compute_kernel (
    kernel_uuid INTEGER PRIMARY KEY, workload_id INT DEFAULT 1 REFERENCES compute_workload,
    kernel_name TEXT);
CREATE TABLE compute_dispatch (
    dispatch_uuid INTEGER PRIMARY KEY, kernel_uuid INT NOT NULL REFERENCES compute_kernel,
    dispatch_id INT, gpu_id INT, start_timestamp INT, end_timestamp INT);

CREATE TABLE compute_code_object_store (
    code_object_uuid INTEGER PRIMARY KEY, workload_id INT DEFAULT 1 REFERENCES compute_workload,
    pid INT, code_object_id INT, load_base INT);
CREATE TABLE compute_instruction_line (
    instruction_uuid INTEGER PRIMARY KEY,
    code_object_uuid INT NOT NULL REFERENCES compute_code_object_store,
    kernel_uuid INT NOT NULL REFERENCES compute_kernel,
    code_object_offset INT, comment TEXT, instruction TEXT,
    UNIQUE (code_object_uuid, code_object_offset));
CREATE TABLE compute_pc_sample_state (
    pc_sample_state_uuid INTEGER PRIMARY KEY,
    instruction_uuid INT NOT NULL UNIQUE REFERENCES compute_instruction_line,
    total_count INT, issue_count INT, stall_count INT);
CREATE TABLE compute_pc_sample_stall_reason_type (
    pc_sample_stall_reason_type_uuid INTEGER PRIMARY KEY, text TEXT UNIQUE);
CREATE TABLE compute_pc_sample_stall_reason (
    pc_sample_stall_reason_uuid INTEGER PRIMARY KEY,
    pc_sample_state_uuid INT NOT NULL REFERENCES compute_pc_sample_state,
    pc_sample_stall_reason_type_uuid INT NOT NULL REFERENCES compute_pc_sample_stall_reason_type,
    count INT);
CREATE INDEX reasons_of_state ON compute_pc_sample_stall_reason (pc_sample_state_uuid);
-- A type with no text counts the samples that have none, such as host-trap ones.
CREATE TABLE compute_instruction_sample_type (
    instruction_sample_type_uuid INTEGER PRIMARY KEY, text TEXT UNIQUE);
CREATE TABLE compute_instruction_sample (
    instruction_sample_uuid INTEGER PRIMARY KEY,
    pc_sample_state_uuid INT NOT NULL REFERENCES compute_pc_sample_state,
    instruction_sample_type_uuid INT NOT NULL REFERENCES compute_instruction_sample_type,
    count INT);

CREATE TABLE compute_metric_definition (
    metric_uuid INTEGER PRIMARY KEY, workload_id INT DEFAULT 1 REFERENCES compute_workload,
    name TEXT, metric_id TEXT, description TEXT, table_name TEXT, sub_table_name TEXT, unit TEXT);
CREATE TABLE compute_kernel_metric_value (
    value_uuid INTEGER PRIMARY KEY, metric_uuid INT NOT NULL REFERENCES compute_metric_definition,
    kernel_uuid INT NOT NULL REFERENCES compute_kernel, value_name TEXT, value REAL);

CREATE VIEW compute_kernel_view AS
SELECT kernel_uuid, workload_id, name AS workload_name, kernel_name, count(*) AS dispatch_count,
    sum(duration) AS duration_ns_sum, min(duration) AS duration_ns_min,
    max(duration) AS duration_ns_max,
    avg(CASE WHEN abs(2 * place - calls - 1) <= 1 THEN duration END) AS duration_ns_median,
    avg(duration) AS duration_ns_mean
FROM (
    SELECT kernel_uuid, end_timestamp - start_timestamp AS duration,
        row_number() OVER (PARTITION BY kernel_uuid ORDER BY end_timestamp - start_timestamp) AS place,
        count(*) OVER (PARTITION BY kernel_uuid) AS calls
    FROM compute_dispatch)
NATURAL JOIN compute_kernel NATURAL JOIN compute_workload
GROUP BY kernel_uuid;

CREATE VIEW compute_kernel_metric_view AS
SELECT workload_id, workload.name AS workload_name, kernel_uuid, kernel_name, metric_uuid,
    metric.name AS metric_name, metric_id, description, table_name, sub_table_name, unit, value_uuid,
    value_name, value
FROM compute_kernel_metric_value NATURAL JOIN compute_kernel
NATURAL JOIN compute_metric_definition metric JOIN compute_workload workload USING (workload_id);

CREATE VIEW compute_pc_sampling_view AS
SELECT workload_id, kernel_uuid, kernel_name, code_object_offset AS "offset", instruction,
    comment AS source, total_count AS count, issue_count AS count_issue, stall_count AS count_stall,
    nullif((
        SELECT json_group_object(text, count)
        FROM compute_pc_sample_stall_reason reason NATURAL JOIN compute_pc_sample_stall_reason_type
        WHERE reason.pc_sample_state_uuid = state.pc_sample_state_uuid), '{}') AS stall_reason
FROM compute_pc_sample_state state NATURAL JOIN compute_instruction_line NATURAL JOIN compute_kernel;
