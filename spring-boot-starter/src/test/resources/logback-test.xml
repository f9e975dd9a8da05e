<configuration>
  <!-- These tests make handlers and connections fail on purpose. -->
  <root level="OFF"/>
</configuration>
