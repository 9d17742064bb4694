-- The tables and views of rocpd's schema 3, under the names that rocprofv3's users query.
-- Ids count within a guid, and each process has its own. Tables end in the export's id, "_rocnb";
-- writer.py adds a view without that ending for each.

CREATE TABLE rocpd_metadata_rocnb (id INTEGER PRIMARY KEY, tag TEXT, value TEXT);
CREATE TABLE rocpd_string_rocnb (id INT, guid TEXT, string TEXT, PRIMARY KEY (guid, id));
CREATE TABLE rocpd_info_node_rocnb (
    id INT, guid TEXT, hash INT, machine_id TEXT, system_name TEXT, hostname TEXT, release TEXT,
    version TEXT, hardware_name TEXT, domain_name TEXT, PRIMARY KEY (guid, id));
CREATE TABLE rocpd_info_process_rocnb (
    id INT, guid TEXT, nid INT, ppid INT, pid INT, init INT, fini INT, start INT, "end" INT,
    command TEXT, environment TEXT DEFAULT '{}', extdata TEXT DEFAULT '{}', PRIMARY KEY (guid, id));
CREATE TABLE rocpd_info_thread_rocnb (
    id INT, guid TEXT, nid INT, ppid INT, pid INT, tid INT, name TEXT, start INT, "end" INT,
    extdata TEXT DEFAULT '{}', PRIMARY KEY (guid, id));
CREATE TABLE rocpd_info_agent_rocnb (
    id INT, guid TEXT, nid INT, pid INT, type TEXT, absolute_index INT, logical_index INT,
    type_index INT, uuid INT, name TEXT, model_name TEXT, vendor_name TEXT, product_name TEXT,
    user_name TEXT, extdata TEXT DEFAULT '{}', PRIMARY KEY (guid, id));
CREATE TABLE rocpd_info_queue_rocnb (
    id INT, guid TEXT, nid INT, pid INT, name TEXT, extdata TEXT DEFAULT '{}',
    PRIMARY KEY (guid, id));
CREATE TABLE rocpd_info_stream_rocnb (
    id INT, guid TEXT, nid INT, pid INT, name TEXT, extdata TEXT DEFAULT '{}',
    PRIMARY KEY (guid, id));
CREATE TABLE rocpd_info_pmc_rocnb (
    id INT, guid TEXT, nid INT, pid INT, agent_id INT, target_arch TEXT DEFAULT 'GPU',
    event_code INT, instance_id INT, name TEXT, symbol TEXT, description TEXT,
    long_description TEXT, component TEXT, units TEXT, value_type TEXT DEFAULT 'ABS', block TEXT,
    expression TEXT, is_constant INT, is_derived INT, extdata TEXT DEFAULT '{}',
    PRIMARY KEY (guid, id));
CREATE TABLE rocpd_info_code_object_rocnb (
    id INT, guid TEXT, nid INT, pid INT, agent_id INT, uri TEXT, load_base INT, load_size INT,
    load_delta INT, storage_type TEXT, extdata TEXT DEFAULT '{}', PRIMARY KEY (guid, id));
CREATE TABLE rocpd_info_kernel_symbol_rocnb (
    id INT, guid TEXT, nid INT, pid INT, code_object_id INT, kernel_name TEXT, display_name TEXT,
    kernel_object INT, kernarg_segment_size INT, kernarg_segment_alignment INT,
    group_segment_size INT, private_segment_size INT, sgpr_count INT, arch_vgpr_count INT,
    accum_vgpr_count INT, extdata TEXT DEFAULT '{}', PRIMARY KEY (guid, id));
CREATE TABLE rocpd_track_rocnb (
    id INT, guid TEXT, nid INT, pid INT, tid INT, name_id INT, extdata TEXT DEFAULT '{}',
    PRIMARY KEY (guid, id));

CREATE TABLE rocpd_event_rocnb (
    id INTEGER PRIMARY KEY, guid TEXT, category_id INT, stack_id INT, parent_stack_id INT DEFAULT 0,
    correlation_id INT DEFAULT 0, call_stack TEXT DEFAULT '{}', line_info TEXT DEFAULT '{}',
    extdata TEXT DEFAULT '{}');
CREATE TABLE rocpd_arg_rocnb (
    id INTEGER PRIMARY KEY, guid TEXT, event_id INT, position INT, type TEXT, name TEXT, value TEXT,
    extdata TEXT DEFAULT '{}');
CREATE TABLE rocpd_pmc_event_rocnb (
    id INTEGER PRIMARY KEY, guid TEXT, event_id INT, pmc_id INT, value REAL,
    extdata TEXT DEFAULT '{}');
CREATE TABLE rocpd_region_rocnb (
    id INTEGER PRIMARY KEY, guid TEXT, nid INT, pid INT, tid INT, start INT, "end" INT, name_id INT,
    event_id INT, extdata TEXT DEFAULT '{}');
CREATE TABLE rocpd_sample_rocnb (
    id INTEGER PRIMARY KEY, guid TEXT, track_id INT, timestamp INT, event_id INT,
    extdata TEXT DEFAULT '{}');
CREATE TABLE rocpd_kernel_dispatch_rocnb (
    id INTEGER PRIMARY KEY, guid TEXT, nid INT, pid INT, tid INT, agent_id INT, kernel_id INT,
    dispatch_id INT, queue_id INT, stream_id INT, start INT, "end" INT, private_segment_size INT,
    group_segment_size INT, workgroup_size_x INT, workgroup_size_y INT, workgroup_size_z INT,
    grid_size_x INT, grid_size_y INT, grid_size_z INT, region_name_id INT, event_id INT,
    extdata TEXT DEFAULT '{}');
CREATE TABLE rocpd_memory_copy_rocnb (
    id INTEGER PRIMARY KEY, guid TEXT, nid INT, pid INT, tid INT DEFAULT 0, start INT, "end" INT,
    name_id INT, dst_agent_id INT, dst_address INT, src_agent_id INT, src_address INT, size INT,
    queue_id INT, stream_id INT, region_name_id INT, event_id INT, extdata TEXT DEFAULT '{}');
CREATE TABLE rocpd_memory_allocate_rocnb (
    id INTEGER PRIMARY KEY, guid TEXT, nid INT, pid INT, tid INT, agent_id INT, type TEXT,
    level TEXT, start INT, "end" INT, address INT, size INT, queue_id INT, stream_id INT,
    event_id INT, extdata TEXT DEFAULT '{}');

CREATE VIEW rocnb_events AS
SELECT event.id AS event_id, event.guid, word.string AS category, process.pid AS os_pid, stack_id,
    parent_stack_id, correlation_id AS corr_id, event.extdata AS details, call_stack, line_info
FROM rocpd_event_rocnb event
JOIN rocpd_string_rocnb word ON (word.id, word.guid) = (category_id, event.guid)
JOIN rocpd_info_process_rocnb process USING (guid);

CREATE VIEW processes AS
SELECT nid, machine_id, system_name, hostname, release AS system_release, version AS system_version,
    guid, ppid, pid, init, start, "end", fini, command
FROM rocpd_info_process_rocnb JOIN rocpd_info_node_rocnb USING (guid);

-- Thread 0 stands for an unknown one.
CREATE VIEW threads AS
SELECT thread.nid, machine_id, system_name, hostname, system_release, system_version, guid,
    processes.ppid, processes.pid, tid, thread.start, thread."end", name
FROM rocpd_info_thread_rocnb thread JOIN processes USING (guid) WHERE tid != 0;

CREATE VIEW regions AS
SELECT region.id, guid, category, word.string AS name, nid, os_pid AS pid, tid, start, "end",
    "end" - start AS duration, event_id, stack_id, parent_stack_id, corr_id, details AS extdata,
    call_stack, line_info
FROM rocpd_region_rocnb region JOIN rocnb_events USING (event_id, guid)
JOIN (SELECT id AS name_id, guid, string FROM rocpd_string_rocnb) word USING (name_id, guid);

CREATE VIEW samples AS
SELECT sample.id, guid, category, word.string AS name, nid, os_pid AS pid, tid, timestamp, event_id,
    stack_id, parent_stack_id, corr_id, details AS extdata, call_stack, line_info
FROM rocpd_sample_rocnb sample JOIN rocnb_events USING (event_id, guid)
JOIN (SELECT id AS track_id, guid, nid, tid, name_id FROM rocpd_track_rocnb) USING (track_id, guid)
JOIN (SELECT id AS name_id, guid, string FROM rocpd_string_rocnb) word USING (name_id, guid);

CREATE VIEW regions_and_samples AS
SELECT * FROM regions UNION ALL
SELECT id, guid, category, name, nid, pid, tid, timestamp, timestamp, 0, event_id, stack_id,
    parent_stack_id, corr_id, extdata, call_stack, line_info
FROM samples;

CREATE VIEW kernels AS
SELECT launch.id, launch.guid, tid, category, word.string AS region, display_name AS name,
    launch.nid, os_pid AS pid, absolute_index AS agent_abs_index, logical_index AS agent_log_index,
    type_index AS agent_type_index, agent.type AS agent_type, code_object_id, kernel_id,
    dispatch_id, stream_id, queue_id, 'Queue ' || queue_id AS queue,
    'Stream ' || stream_id AS stream, start, "end", "end" - start AS duration,
    grid_size_x AS grid_x, grid_size_y AS grid_y, grid_size_z AS grid_z,
    workgroup_size_x AS workgroup_x, workgroup_size_y AS workgroup_y,
    workgroup_size_z AS workgroup_z, launch.group_segment_size AS lds_size,
    launch.private_segment_size AS scratch_size, arch_vgpr_count AS vgpr_count, accum_vgpr_count,
    sgpr_count, code.group_segment_size AS static_lds_size,
    code.private_segment_size AS static_scratch_size, stack_id, parent_stack_id, corr_id
FROM rocpd_kernel_dispatch_rocnb launch JOIN rocnb_events USING (event_id, guid)
JOIN rocpd_string_rocnb word ON (word.id, word.guid) = (region_name_id, launch.guid)
JOIN rocpd_info_agent_rocnb agent ON (agent.id, agent.guid) = (agent_id, launch.guid)
JOIN rocpd_info_kernel_symbol_rocnb code ON (code.id, code.guid) = (kernel_id, launch.guid);

-- In microseconds, as rocprofv3's is.
CREATE VIEW top_kernels AS
SELECT name, count(*) AS total_calls, total(duration) / 1000 AS total_duration,
    avg(duration) / 1000 AS average, 100 * total(duration) / sum(total(duration)) OVER () AS percentage
FROM kernels GROUP BY name ORDER BY 3 DESC;

CREATE VIEW memory_copies AS
SELECT copy.id, copy.guid, category, copy.nid, os_pid AS pid, tid, start, "end",
    "end" - start AS duration, word.string AS name, '' AS region_name, stream_id, queue_id,
    'Stream ' || stream_id AS stream_name, 'Queue ' || queue_id AS queue_name, size,
    destination.name AS dst_device, destination.absolute_index AS dst_agent_abs_index,
    destination.logical_index AS dst_agent_log_index,
    destination.type_index AS dst_agent_type_index, destination.type AS dst_agent_type, dst_address,
    source.name AS src_device, source.absolute_index AS src_agent_abs_index,
    source.logical_index AS src_agent_log_index, source.type_index AS src_agent_type_index,
    source.type AS src_agent_type, src_address, stack_id, parent_stack_id, corr_id
FROM rocpd_memory_copy_rocnb copy JOIN rocnb_events USING (event_id, guid)
JOIN rocpd_string_rocnb word ON (word.id, word.guid) = (name_id, copy.guid)
JOIN rocpd_info_agent_rocnb source ON (source.id, source.guid) = (src_agent_id, copy.guid)
JOIN rocpd_info_agent_rocnb destination
    ON (destination.id, destination.guid) = (dst_agent_id, copy.guid);

CREATE VIEW counters_collection AS
SELECT reading.id, kernels.guid, dispatch_id, kernel_id, event_id, corr_id AS correlation_id,
    stack_id, parent_stack_id, kernels.pid, tid, agent_id, agent_abs_index, agent_log_index,
    agent_type_index, agent_type, queue_id, grid_x AS grid_size_x, grid_y AS grid_size_y,
    grid_z AS grid_size_z, grid_x * grid_y * grid_z AS grid_size, kernels.name AS kernel_name,
    region AS kernel_region, workgroup_x AS workgroup_size_x, workgroup_y AS workgroup_size_y,
    workgroup_z AS workgroup_size_z, workgroup_x * workgroup_y * workgroup_z AS workgroup_size,
    lds_size AS lds_block_size, scratch_size, vgpr_count, accum_vgpr_count, sgpr_count,
    counter.name AS counter_name, symbol AS counter_symbol, component, description, block,
    expression, value_type, pmc_id AS counter_id, value, start, "end", is_constant, is_derived,
    duration, category, kernels.nid, reading.extdata, code_object_id
FROM rocpd_pmc_event_rocnb reading
JOIN (SELECT id AS launch_id, event_id FROM rocpd_kernel_dispatch_rocnb) USING (event_id)
JOIN kernels ON kernels.id = launch_id
JOIN rocpd_info_pmc_rocnb counter ON (counter.id, counter.guid) = (pmc_id, reading.guid);
