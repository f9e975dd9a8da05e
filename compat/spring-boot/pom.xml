<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <!-- Builds the Spring Boot projects in one run of Maven. None of them inherits from it. -->
  <groupId>example</groupId>
  <artifactId>spring-boot-projects</artifactId>
  <version>0</version>
  <packaging>pom</packaging>

  <modules>
    <module>boot3</module>
    <module>boot4</module>
    <module>../../examples/order-service</module>
  </modules>
</project>
