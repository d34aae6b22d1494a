# Bulk writes need a batch job, and so a watermark that the flow keeps itself.
db:config:
  source: {generic-connection: "${source}"}
  target: {generic-connection: "${target}"}

flow:
  copy:
    - scheduler: {every: 1m}
    - os:retrieve: {key: watermark, default-value: "#[|2000-01-01T00:00:00Z|]", target: from}
    - db:query-single: {config-ref: source, sql: select max(updated_at) as stamp from orders, target: top}
    - db:select:
        config-ref: source
        sql: select * from orders where updated_at > :low and updated_at <= :high
        input-parameters: "#[{low: vars.from, high: vars.top.stamp}]"
    - batch:job:
        jobName: job
        blockSize: 1000
        process-records:
          - step:
              name: write
              steps:
                - aggregator:
                    size: 1000
                    steps:
                      - db:bulk-insert: {config-ref: target, sql: "${insert}"}
    - os:store: {key: watermark, value: "#[vars.top.stamp]"}
