<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.millrace</groupId>
    <artifactId>millrace-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>millrace-compat</artifactId>
  <packaging>pom</packaging>
  <name>Millrace checks</name>
  <description>Lints the Java here that no test run of its own lints.</description>

  <modules>
    <module>cluster-faults/checker</module>
    <module>fuzz</module>
    <module>programs</module>
  </modules>

  <build>
    <plugins>
      <plugin>
        <groupId>com.diffplug.spotless</groupId>
        <artifactId>spotless-maven-plugin</artifactId>
        <configuration>
          <java>
            <!-- Those projects are a user's, and have Spring Boot as their parent. -->
            <includes>
              <include>spring-boot/src/**/*.java</include>
            </includes>
          </java>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
