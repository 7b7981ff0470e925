<?php
// Settings for Debian's MediaWiki, which finds them through MW_CONFIG_FILE. The wiki makes no outside request.

$wgSitename = 'Benchwiki';
$wgServer = 'http://localhost';
$wgScriptPath = '';
$wgSecretKey = 'This wiki is only a benchmark.';

$wgDBtype = 'mysql';
$wgDBserver = getenv('SITE_DATABASE');
$wgDBname = 'mediawiki';
$wgDBuser = 'root';
$wgDBpassword = '';

$wgCacheDirectory = getenv('SITE_FOLDER') . '/cache';
$wgUploadDirectory = getenv('SITE_FOLDER') . '/images';
$wgParserCacheType = CACHE_NONE; // so that each view parses the article

$wgPingback = false;
$wgUseInstantCommons = false;
$wgEnableEmail = false;
$wgJobRunRate = 0;

wfLoadSkin('Vector');
$wgDefaultSkin = 'vector';
$wgExtensionDirectory = "$IP/extensions-core";
wfLoadExtensions(['Cite', 'ParserFunctions']);
