# Counters that the metrics need and rocprofiler-sdk does not define.
rocprofiler-sdk:
  counters-schema-version: 1
  counters:
    - name: SQ_LEVEL_WAVES_ACCUM
      description: SQ_LEVEL_WAVES, added up over every cycle.
      properties: []
      definitions:
        - architectures: [gfx90a, gfx942, gfx950]
          expression: accumulate(SQ_LEVEL_WAVES, HIGH_RES)
    - name: SQ_IFETCH_LEVEL_ACCUM
      description: SQ_IFETCH_LEVEL, added up over every cycle.
      properties: []
      definitions:
        - architectures: [gfx90a, gfx942, gfx950]
          expression: accumulate(SQ_IFETCH_LEVEL, HIGH_RES)
    - name: SQ_INST_LEVEL_LDS_ACCUM
      description: SQ_INST_LEVEL_LDS, added up over every cycle.
      properties: []
      definitions:
        - architectures: [gfx90a, gfx942, gfx950]
          expression: accumulate(SQ_INST_LEVEL_LDS, HIGH_RES)
    - name: SQ_INST_LEVEL_SMEM_ACCUM
      description: SQ_INST_LEVEL_SMEM, added up over every cycle.
      properties: []
      definitions:
        - architectures: [gfx90a, gfx942, gfx950]
          expression: accumulate(SQ_INST_LEVEL_SMEM, HIGH_RES)
    - name: SQ_INST_LEVEL_VMEM_ACCUM
      description: SQ_INST_LEVEL_VMEM, added up over every cycle.
      properties: []
      definitions:
        - architectures: [gfx90a, gfx942, gfx950]
          expression: accumulate(SQ_INST_LEVEL_VMEM, HIGH_RES)
