<?xml version="1.0" encoding="UTF-8"?>
<assembly xmlns="http://maven.apache.org/ASSEMBLY/2.2.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:schemaLocation="http://maven.apache.org/ASSEMBLY/2.2.0 http://maven.apache.org/xsd/assembly-2.2.0.xsd">
    <id>archive</id>
    <formats>
        <!-- Jars are compressed already -->
        <format>tar</format>
    </formats>
    <baseDirectory>iceberg-mv</baseDirectory>

    <files>
        <file>
            <source>src/main/sh/install</source>
            <fileMode>0755</fileMode>
        </file>
        <file>
            <source>${root.directory}/server-mv/target/server-mv.jar</source>
            <outputDirectory>lib</outputDirectory>
            <destName>iceberg-mv-server.jar</destName>
        </file>
        <file>
            <source>${root.directory}/etc/examples/glue.properties</source>
        </file>
    </files>

    <fileSets>
        <fileSet>
            <directory>${root.directory}/plugin-mv/target/iceberg_mv</directory>
            <outputDirectory>plugin/iceberg_mv</outputDirectory>
        </fileSet>
    </fileSets>
</assembly>
