# Four sources and three kinds of target. Each item has a key, and is poison if that ends in "!".
db:config:
  db:
    generic-connection: ${db}

file:config:
  inbox:
    connection: {workingDir: "${home}/in"}
  outbox:
    connection: {workingDir: "${home}/out"}

flow:
  table:
    - db:listener: {config-ref: db, table: events, watermarkColumn: updated_at, lookback: 3s, every: 500ms}
    - http:request:
        method: POST
        url: ${target}
        body: "#[output text/plain --- payload.key]"

  folder:
    - file:listener:
        config-ref: inbox
        directory: .
        autoDelete: true
        matcher: {filenamePattern: "*.json"}
        every: 500ms
    - file:write:
        config-ref: outbox
        path: keys.txt
        mode: APPEND
        content: "#[output text/plain --- payload.key ++ '\\n']"

  api:
    - http:polling-source:
        url: ${api}
        splitExpression: data
        idExpression: key
        watermarkExpression: at
        since: {param: since}
        cursor-paging: {next: next, param: after}
        lookback: 5s
        every: 1s
    - db:insert:
        config-ref: db
        sql: insert into delivered values (:key)
        input-parameters: "#[{key: payload.key}]"

  batch:
    - db:listener: {config-ref: db, table: loads, watermarkColumn: id, lookback: 3s, every: 1s}
    - db:select:
        config-ref: db
        sql: select unnest(keys) as key from loads where id = :id
        input-parameters: "#[{id: payload.id}]"
    - batch:job:
        jobName: job
        blockSize: 20
        maxFailedRecords: -1
        history:
          expiration: {maxAge: 30, ageUnit: SECONDS}
        process-records:
          - step:
              name: write
              steps:
                - aggregator:
                    size: 50
                    steps:
                      # The pause is what lets faults fall into a running job.
                      - db:select: {config-ref: db, sql: "select pg_sleep(0.5)::text", target: slept}
                      - db:bulk-insert: {config-ref: db, sql: "insert into delivered values (:key)"}
