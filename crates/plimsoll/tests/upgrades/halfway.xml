<mule xmlns="http://www.mulesoft.org/schema/mule/core" xmlns:batch="http://www.mulesoft.org/schema/mule/batch"
      xmlns:db="http://www.mulesoft.org/schema/mule/db" xmlns:file="http://www.mulesoft.org/schema/mule/file"
      xmlns:os="http://www.mulesoft.org/schema/mule/os" xmlns:plimsoll="urn:plimsoll">
  <db:config name="db"><db:generic-connection url="jdbc:sqlite:shop.db"/></db:config>
  <file:config name="gate"><file:connection workingDir="gate"/></file:config>

  <flow name="numbers" maxConcurrency="1">
    <db:listener config-ref="db" table="numbers" watermarkColumn="n" idColumn="n" maxRows="4">
      <scheduling-strategy><fixed-frequency frequency="1" timeUnit="DAYS"/></scheduling-strategy>
    </db:listener>
    <set-payload value="#['row $(payload.n)']"/>
    <flow-ref name="pass"/>
  </flow>

  <flow name="archive">
    <file:listener directory="${inbox}" moveToDirectory="blocked/done">
      <scheduling-strategy><cron expression="* * * * * ?"/></scheduling-strategy>
    </file:listener>
    <choice><when expression="#[payload == 'bad']"><raise-error type="APP:BAD"/></when></choice>
  </flow>

  <flow name="fill" initialState="${load}">
    <scheduler><scheduling-strategy><fixed-frequency frequency="1" timeUnit="DAYS"/></scheduling-strategy></scheduler>
    <set-payload value="#[(1 to 4) map 'record $']"/>
    <batch:job jobName="letters" maxConcurrency="1">
      <batch:process-records><batch:step name="post"><flow-ref name="pass"/></batch:step></batch:process-records>
    </batch:job>
    <set-payload value="#[1 to 12]"/>
    <batch:job jobName="parcels" maxConcurrency="2" blockSize="1">
      <batch:process-records>
        <batch:step name="weigh">
          <choice>
            <when expression="#[payload == 12]"><file:write config-ref="gate" path="weighed"/></when>
            <otherwise><set-payload value="#[dw::Runtime::wait(payload, 500)]"/></otherwise>
          </choice>
        </batch:step>
      </batch:process-records>
      <batch:on-complete>
        <set-payload value="#['$(payload.successfulRecords) parcels']"/>
        <flow-ref name="pass"/>
      </batch:on-complete>
    </batch:job>
  </flow>

  <sub-flow name="pass">
    <os:store key="#[payload]"/>
    <choice>
      <when expression="#[payload endsWith '3']"><file:write config-ref="gate" path="passed"/></when>
    </choice>
    <file:write path="record.txt" mode="APPEND"><file:content>#[payload ++ "\n"]</file:content></file:write>
  </sub-flow>
</mule>
