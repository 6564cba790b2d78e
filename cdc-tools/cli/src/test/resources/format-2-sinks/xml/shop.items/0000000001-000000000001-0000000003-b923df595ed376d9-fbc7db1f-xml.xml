<?xml version="1.0" encoding="UTF-8"?>
<changes table="shop.items">
<change position="000000000001-0000000003-b923df595ed376d9-fbc7db1f" transaction="1" committedAt="2027-01-01T11:36:09.258605Z" op="load"><after><cell name="id">1</cell><cell name="name">loaded</cell></after></change>
</changes>
