<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.wakeline</groupId>
    <artifactId>cdc-parent</artifactId>
    <version>0.3.0-SNAPSHOT</version>
    <relativePath>../../pom.xml</relativePath>
  </parent>

  <artifactId>cdc-config</artifactId>
  <description>Reads the configuration, for the cdc command and for frameworks</description>

  <properties>
    <module.name>io.wakeline.cdc.config</module.name>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.wakeline</groupId>
      <artifactId>cdc-extract</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>io.wakeline</groupId>
      <artifactId>cdc-remote</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>org.snakeyaml</groupId>
      <artifactId>snakeyaml-engine</artifactId>
      <version>2.10</version>
    </dependency>
  </dependencies>
</project>
