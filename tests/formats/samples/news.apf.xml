<?xml version="1.0"?>
<!DOCTYPE source_file SYSTEM "apf.v5.1.1.dtd">
<source_file URI="news.sgm" TYPE="text">
<document DOCID="NEWS_1">
  <entity ID="NEWS_1-E0" TYPE="PER" SUBTYPE="Individual" CLASS="SPC">
    <entity_mention ID="NEWS_1-E0-0" TYPE="NAM">
      <extent><charseq START="12" END="20">Zoë Marsh</charseq></extent>
      <head><charseq START="12" END="20">Zoë Marsh</charseq></head>
    </entity_mention>
    <entity_mention ID="NEWS_1-E0-2" TYPE="PRO">
      <extent><charseq START="34" END="36">She</charseq></extent>
      <head><charseq START="34" END="36">She</charseq></head>
    </entity_mention>
    <entity_mention ID="NEWS_1-E0-4" TYPE="PRO">
      <extent><charseq START="45" END="47">her</charseq></extent>
      <head><charseq START="45" END="47">her</charseq></head>
    </entity_mention>
  </entity>
  <entity ID="NEWS_1-E1" TYPE="GPE" SUBTYPE="Population-Center" CLASS="SPC">
    <entity_mention ID="NEWS_1-E1-1" TYPE="NAM">
      <extent><charseq START="27" END="31">Malmö</charseq></extent>
      <head><charseq START="27" END="31">Malmö</charseq></head>
    </entity_mention>
    <entity_mention ID="NEWS_1-E1-3" TYPE="NOM">
      <extent><charseq START="45" END="52">her city</charseq></extent>
      <head><charseq START="49" END="52">city</charseq></head>
    </entity_mention>
  </entity>
</document>
</source_file>
